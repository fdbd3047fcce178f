"""An update changes only the lines that must change, however the translation is laid out."""

import json
import random
from pathlib import Path

import polib
import pytest
import yaml

from tests.support import samples
from tests.support.projects import put, run, text_of, values_of


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sides(marked):
    """Reads a text whose lines begin with a space, - or +, and gives it before and after."""
    lines = marked.removeprefix("\n").splitlines(keepends=True)
    return ["".join(line[1:] or "\n" for line in lines if line[0] != other) for other in "+-"]


# Each has a source and its translation, before and after an update.
CASES = {
    "a.json": (
        """
 {
-  "gone": "Gone",
-  "@gone": {"description": "x"},
+  "first": "First",
   "a": "A thing",
-  "price": "10 euros",
+  "price": "99 euros",
   "menu": {
-    "open": "Open"
+    "open": "Open",
+    "more": {
+      "help": "Help"
+    }
   },
+  "new": "New",
+  "@new": {"description": "y"},
   "z": "Last"
 }
""",
        """
 // Geprüft
 {
+\t"first": "FIRST",
 \t"z" : "Zuletzt",  // so gewollt
 \t"menu": {
-\t\t"open": "\\u00d6ffnen"
+\t\t"open": "\\u00d6ffnen",
+\t\t"more": {
+\t\t\t"help": "HELP"
+\t\t}
 \t},
+\t"new": "NEW",
+\t"@new": {"description": "y"},
-\t"price": "10 Euro",
+\t"price": "99 EUROS",
-\t"a": "Ein Ding",
+\t"a": "Ein Ding"
-\t"gone": "Fort",
-\t"@gone": {"description": "x"}
 }
""",
    ),
    "a.yml": (
        """
 en:
   base: &base
     a: A thing
-    gone: Gone
+    # For the footer
+    rules: |
+      One.
+
+      Two.
+  copy:
+    <<: *base
+    b: More
   steps:
+    - title: Zero
+      note: Early
     - title: One
   flow: {x: Ex}
-  price: 10 euros
+  price: 99 euros, net
""",
        """
 # Geprüft
 de:
-    price: '10 Euro'  # netto
+    price: "99 EUROS, NET"  # netto
     flow:
         x: Iks

     base: &base
-        gone: Fort
         a: "Ein Ding"  # so gewollt
+        # For the footer
+        rules: |
+          ONE.
+
+          TWO.
+    copy:
+      <<: *base
+      b: MORE
     steps:
+    - title: ZERO
+      note: EARLY
     - title: Eins
""",
    ),
    "a.xml": (
        """
 <resources xmlns:xliff="urn:x" xmlns:tools="urn:t">
   <string name="app" translatable="false" tools:ignore="x">App</string>
   <!-- Buttons -->
+  <string name="new">New <xliff:g>1</xliff:g></string>
   <string name="a">A thing</string>
-  <string name="gone">Gone</string>
   <!-- Lists -->
   <string-array name="sizes">
+    <item>Tiny</item>
     <item>Small</item>
   </string-array>
+  <plurals name="trees">
+    <item quantity="one">N tree</item>
+    <item quantity="other">N trees</item>
+  </plurals>
 </resources>
""",
        """
 <?xml version="1.0"?>
-<resources>
+<resources xmlns:xliff="urn:x">
     <!-- Buttons -->
+    <string name="new">NEW <xliff:g>1</xliff:g></string>
     <string name="a">"Ein Ding"</string>

     <!-- Listen -->
-    <string name="gone">Fort</string>
     <string-array name="sizes">
+        <item>TINY</item>
         <item>Klein</item>
     </string-array>
+    <plurals name="trees">
+        <item quantity="one">N TREE</item>
+        <item quantity="other">N TREES</item>
+    </plurals>
 </resources>
""",
    ),
    "a.strings": (
        """
 /* One */
 "a" = "A thing";

-/* Two */
-"gone" = "Gone";
+/* Three */
+"new" = "New";

 /* Four */
-"old" = "Last";
+"z" = "Last";
""",
        """
 /* Geprüft */

 /* Vier */
-"old"="Zuletzt"; // so gewollt
+"z" = "Zuletzt"; // so gewollt

-/* Zwei */
-"gone"="Fort";
-
 /* Eins */
 "a"="Ein Ding";
+
+/* Three */
+"new" = "NEW";
""",
    ),
    "a.properties": (
        """
 # Licence
+first=First café
 a=A thing
-gone=Gone
-price=10 euros
+price=99 euros
""",
        """
 # Lizenz
+first=FIRST CAF\\u00c9
-price = 10 Euro
+price = 99 EUROS
 a = Ein \\
     Ding f\\u00fcr dich
-gone = Fort
""",
    ),
    "a.po": (
        """
-#: a.c:1
+#: a.c:5
 msgid "A thing"
 msgstr ""

-msgid "Gone"
+#: b.c:1
+msgid "New"
 msgstr ""

 msgid "Last"
 msgstr ""
+
+msgid "Back"
+msgstr ""
""",
        """
 msgid ""
 msgstr "Language: de\\nPlural-Forms: nplurals=2; plural=n != 1;\\n"

 # So gewollt
 msgid ""
 "Last"
 msgstr "Zuletzt"

-msgid "Gone"
-msgstr "Fort"
-
 #: a.c:1
 msgid "A thing"
 msgstr "Ein Ding"
+
+# Machine translation by Dragoman
+#: b.c:1
+msgid "New"
+msgstr "NEW"

-#~ msgid "Back"
-#~ msgstr "Zurück"
+msgid "Back"
+msgstr "Zurück"
""",
    ),
    "a.xlf": (
        """
 <xliff version="2.0" srcLang="en">
   <file id="f">
     <unit id="a"><segment><source>A thing</source></segment></unit>
-    <unit id="gone"><segment><source>Gone</source></segment></unit>
+    <unit id="new">
+      <segment>
+        <source>New</source>
+      </segment>
+    </unit>
     <unit id="z"><segment><source>Last</source></segment></unit>
   </file>
 </xliff>
""",
        """
 <xliff srcLang='en' trgLang='de' version='2.0'>
 \t<file id='f'>
 \t\t<!-- Geprüft -->
 \t\t<unit id='z'><segment state='final'><source>Last</source><target>Zuletzt</target></segment></unit>
-\t\t<unit id='gone'><segment><source>Gone</source><target>Fort</target></segment></unit>
 \t\t<unit id='a'><segment><source>A  thing</source><target>Ein Ding</target></segment></unit>
+\t\t<unit id="new">
+\t\t\t<segment state="translated">
+\t\t\t\t<source>New</source>
+\t\t\t\t<target>NEW</target>
+\t\t\t</segment>
+\t\t</unit>
 \t</file>
 </xliff>
""",
    ),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_only_the_marked_lines_change(name, line_end, encoding):
    sources, (before, after) = sides(CASES[name][0]), sides(CASES[name][1])
    put(f"de/{name}", before.replace("\n", line_end).encode(encoding))
    for source in sources:
        put(f"en/{name}", source)
        assert "0 failed" in run()
    assert Path("de", name).read_bytes().decode(encoding) == after.replace("\n", line_end)


def test_a_latin_1_file_for_java_stays_so():
    put("en/a.properties", "a=Size\nb=Café\n")
    put("de/a.properties", "a=Größe\n".encode("latin-1"))
    run()
    assert Path("de/a.properties").read_bytes() == "a=Größe\nb=CAF\\u00c9\n".encode("latin-1")


EMPTY = {
    "locale.json": "{}",
    "locale.yml": "de:\n",
    "strings.xml": "<resources/>",
    "Localizable.strings": "// Geprüft",
    "messages.properties": "# Geprüft",
    "messages.po": "# Geprüft",
    "version2.xliff": samples.SAMPLES["version2.xliff"],
}


@pytest.mark.parametrize("name", EMPTY)
def test_an_output_with_no_translation_yet(name):
    put(f"en/{name}", samples.SAMPLES[name])
    run(output="fresh/{target}")
    put(f"de/{name}", EMPTY[name])
    assert "0 failed" in run()
    assert values_of(f"de/{name}") == values_of(f"fresh/de/{name}")


def random_tree(chance, depth=0):
    if depth > 2 or (depth and chance.random() < 0.5):
        return chance.choice(["Yes, sir", "A: b", "Two\nlines", "No", "Thing", 5, None, [], {}])
    children = {key: random_tree(chance, depth + 1) for key in chance.sample("abcde", chance.randint(1, 4))}
    return list(children.values()) if depth and chance.random() < 0.3 else children


STYLES = {
    "a.json": lambda tree, chance: json.dumps(
        tree, indent=chance.choice([None, 1, 4, "\t"]), sort_keys=chance.random() < 0.5
    ),
    "a.yml": lambda tree, chance: yaml.dump(
        tree,
        indent=chance.choice([2, 4]),
        sort_keys=chance.random() < 0.5,
        default_flow_style=chance.choice([False, False, None, True]),
    ),
}


@pytest.mark.parametrize("name", STYLES)
@pytest.mark.parametrize("seed", range(40))
def test_any_change_of_structure_fits_any_layout(name, seed):
    chance = random.Random(seed)
    for step in range(4):
        put(f"en/{name}", STYLES[name](json.loads(json.dumps(random_tree(chance))) | {"z": "End"}, chance))
        assert "0 failed" in run()
        run(output=f"{step}/{{target}}", update=False)
        assert values_of(f"de/{name}") == values_of(f"{step}/de/{name}")
        put(f"de/{name}", STYLES[name](yaml.safe_load(text_of(f"de/{name}").replace("\t", " ")), chance))


BASE, FORM = "base: &base\n  save: Save\n", "form:\n  <<: *base\n  title: Edit\n"
REFERENCES = {
    "added": (
        "base:\n  save: Save\nbrand: Shop\nform:\n  title: Edit\n",
        "base:\n  save: Sichern\nbrand: Laden\nform:\n  title: Ändern\n",
        f"{BASE}brand: &brand Shop\n{FORM}  name: *brand\n",
        "base: &base\n  save: Sichern\nbrand: &brand Laden\nform:\n  <<: *base\n  title: Ändern\n  name: *brand\n",
    ),
    "dropped": (
        BASE + FORM,
        "base: &base\n  save: Sichern\nform:\n  <<: *base\n  title: Ändern\n",
        "form:\n  title: Edit\n",
        "form:\n  title: Ändern\n",
    ),
    "renamed": (
        "app: &app Shop\nname: *app\n",
        "app: &app Laden\nname: *app\n",
        "brand: &brand Shop\nname: *brand\n",
        "brand: &brand Laden\nname: *brand\n",
    ),
    "under the translator's name": (
        BASE + FORM,
        "base: &1\n  save: Sichern\nform:\n  <<: *1\n  title: Ändern\n",
        f"{BASE}{FORM}copy: *base\n",
        "base: &1\n  save: Sichern\nform:\n  <<: *1\n  title: Ändern\ncopy: *1\n",
    ),
    "written out by the translator's tool": (
        f"{BASE}  price: Ten, net\n{FORM}copy: *base\n",
        "base: {save: Sichern, price: Zehn}\nform:\n  save: Ok\n  price: Zehn\n  title: Ändern\ncopy:\n  save: Gut\n",
        f"{BASE}  price: Six\n{FORM}copy: *base\n",
        "base: {save: Sichern, price: SIX}\nform:\n  save: Ok\n  price: SIX\n  title: Ändern\n"
        "copy:\n  save: Gut\n  price: SIX\n",
    ),
}


@pytest.mark.parametrize(("source", "translation", "new_source", "expected"), REFERENCES.values(), ids=REFERENCES)
def test_yamls_anchors_and_aliases(source, translation, new_source, expected):
    put("de/a.yml", translation)
    for text in (source, new_source, new_source):
        put("en/a.yml", text)
        assert "0 failed" in run()
    assert text_of("de/a.yml").replace('"', "") == expected and yaml.safe_load(expected)


def test_the_comment_of_an_entry_goes_with_it():
    first = '/* Title */\n"t" = "Title";\n'
    put("en/a.strings", f'{first}/* For good */\n"a" = "Delete";\n"b" = "Save";\n')
    run()
    put("en/a.strings", f'{first}"b" = "Save";\n')
    run()
    assert text_of("de/a.strings") == '/* Title */\n"t" = "TITLE";\n"b" = "SAVE";\n'


@pytest.mark.parametrize(("text", "encoding"), [("Café", "ISO-8859-1"), ("5 € each", "UTF-8")])
def test_a_declared_encoding_stays_while_it_can_hold_the_text(text, encoding):
    header = 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=ISO-8859-1\\n"\n\n'
    put("de/a.po", f'{header}msgid "Size"\nmsgstr "Größe"\n'.encode("latin-1"))
    put("en/a.pot", f'msgid "Size"\nmsgstr ""\n\nmsgid "{text}"\nmsgstr ""\n')
    run()
    catalogue = polib.pofile("de/a.po")
    assert catalogue.encoding == encoding and [entry.msgstr for entry in catalogue] == ["Größe", text.upper()]


def test_a_unit_that_a_translator_split_stays_so():
    def xliff(*units):
        body = "".join(f'<unit id="{number}">{unit}</unit>' for number, unit in enumerate(units))
        return f'<xliff version="2.0" trgLang="de"><file>{body}</file></xliff>'

    segment = '<segment state="final"><source>{}</source><target>{}</target></segment>'
    whole, split = "<segment><source>Hi. Bye.</source></segment>", segment * 2
    split = split.format("Hi. ", "Hallo. ", "Bye.", "Tschüss.")
    put("en/a.xlf", xliff(whole))
    run()
    put("de/a.xlf", xliff(split))
    put("en/a.xlf", xliff(whole, "<segment><source>New</source></segment>"))
    assert "1 translated, 2 kept. Warnings: 0" in run() and split in text_of("de/a.xlf")
