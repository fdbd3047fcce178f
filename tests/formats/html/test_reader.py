import pytest

from dragoman import InputError, TooLargeError
from dragoman.text.sentences.query import Draft
from tests.support.fake_models import copying, draft, first_queries, translate, translating, words

GERMAN = translating(red="rot", house="Haus")


def html(markup, model=GERMAN, **options):
    return translate(markup, model, html=True, **options)[0]


@pytest.mark.parametrize(
    ("markup", "queries"),
    [
        ("<p>A <b>red</b>\n  <a href=x>house</a>.</p>", ["A red house."]),
        ("<ul><li>One<li>Two</ul>Three<br>Four", ["One", "Two", "Three", "Four"]),
        ("Run <code>make it</code> &amp; see <img alt='a map'> now", ["a map", "Run X1 & see X2 now"]),
        ("<a href=a>Home</a> <a href=b>About</a>", ["Home", "About"]),
        ("<p translate=no>One<p>Two<pre>Three</pre>", ["Two"]),
        ("<i>Home</i><i>About</i><i>42</i> <p><b>un</b><i>happy</i>", ["Home", "About", "unhappy"]),
        ("The house<sup>1</sup>", ["The house1"]),
        ("<p translate=no>One <b>two<p>Three", ["Three"]),
        ("<textarea placeholder=One>Two</textarea><script/>three</script>", ["One"]),
        ("Ask AT&T", ["Ask AT&T"]),
    ],
)
def test_what_the_model_is_asked(markup, queries):
    assert first_queries(markup, html=True) == queries


def test_tags_follow_their_words():
    def reversing(query):
        return draft((f" {spelling.strip()}s", origin) for spelling, origin in words(query.text)[::-1])

    assert html("<i>one <b>two</b></i> three <u>four</u>", reversing) == "<u>fours</u> threes <i><b>twos</b> ones</i>"


@pytest.mark.parametrize(
    "markup",
    [
        "<!DOCTYPE red><!-- red --><?red?><![red]><![CDATA[red > red]]>",
        "<script>red<b></script><style>red</style><textarea>red</textarea>",
        "<DIV Translate='NO' title=red>red <div>red</div> red</DIV >",
        '<span class="x notranslate">red &#114;ed</span><img translate=no alt=red>',
        '<a href="red" class="mention hashtag">#<span>red</span></a>',
        "<a href=red data-title='red' class=\"alt='red'\"></a>",
    ],
)
def test_what_stays_byte_for_byte(markup):
    assert html(f"red {markup} red") == f"rot {markup} rot"


def test_an_object_stays_where_its_mask_token_is():
    def model(query):
        return draft([("Drücke", 0), (" die", 6), (" X1", 6), (" jetzt", 10)])

    assert html("Press <kbd>Enter</kbd> now", model) == "Drücke die <kbd>Enter</kbd> jetzt"


def test_attributes():
    assert html("<input ALT=red title = 'red' placeholder=\"red &amp; house\">") == (
        "<input ALT=rot title = 'rot' placeholder=\"rot &amp; Haus\">"
    )
    assert html("<img alt=red title='red'>", lambda _: Draft("a'b \"c")) == (
        "<img alt=\"a'b &quot;c\" title='a&#x27;b \"c'>"
    )


def test_text_never_becomes_markup():
    assert html("<p>a house</p>", lambda _: Draft("<script>&lt;")) == "<p>a house</p>"
    assert html("<p>&lt;a house&gt;</p>", lambda _: Draft("X1script>")) == "<p>&lt;script&gt;</p>"
    assert html("<p>a house</p>", lambda _: Draft("ein &lt;")) == "<p>ein &amp;lt;</p>"
    assert html("1 < 2 & house", glossary={"house": "<b>&amp;"}) == "1 &lt; 2 &amp; &lt;b&gt;&amp;amp;"


def test_cut_off_markup_is_kept_and_named():
    assert translate('<p><b>red house <a href="/re', GERMAN, html=True) == (
        '<p><b>rot Haus <a href="/re',
        ["untranslated"],
    )


def test_depth():
    deep = "<b>" * 512 + "a <!---->red" + "</b>" * 512
    assert html(deep) == deep.replace("red", "rot")
    assert html("<p>a" * 600, copying) == "<p>a" * 600
    with pytest.raises(TooLargeError, match="512"):
        html("<b>" * 513)


def test_with_the_real_model(t5):
    def german(markup, **options):
        return t5.translate(markup, "en", "de", format="html", **options).text

    assert "<b>Buch</b>" in german("Yesterday my brother read the <b>book</b> in the garden.")
    assert "<b>Buch</b>" in german("Yesterday my brother read the <b>book</b> in the garden.", beam_size=3)
    assert "<i>Drahtesel</i>" in german("I sold my old <i>bicycle</i>.", glossary={"bicycle": "Drahtesel"})
    with pytest.raises(InputError, match="raw"):
        german("Hello", raw=True)


def test_a_sentence_in_capitals_keeps_its_line_break():
    assert translate("STOP THE\nTRAIN", translating(Stop="Halt"), html=True)[0] == "HALT THE\nTRAIN"


def test_php_is_kept():
    page = '<p>the end</p><?php if ($a->name > 1) { echo "the end"; } ?><p>the end</p><?x>'
    assert translate(page, translating(end="Ende"), html=True)[0] == page.replace("end</p>", "Ende</p>")


@pytest.mark.parametrize(
    "icon",
    [
        '<i class="material-icons">house</i>',
        '<span class="big material-symbols-outlined">\n  house\n</span>',
        "<SPAN CLASS=Material-Icons-Round>red house</SPAN>",
        "<mat-icon>house</mat-icon>",
        "<v-icon small>house</v-icon>",
        '<i class="fa-solid">house</i>',
        '<span class="nav__icon">house</span>',
        '<i aria-hidden="true">house</i>',
        "<b style=\"font-family: 'Material Icons'\">house</b>",
    ],
)
def test_the_name_of_an_icon_is_kept(icon):
    assert html(f"<button>{icon} red house</button>") == f"<button>{icon} rot Haus</button>"
    assert html(f"red {icon} house") == f"rot {icon} Haus"
    assert first_queries(f"<a>{icon} Go home {icon}</a>", html=True) == ["Go home"]
    assert first_queries(f"Press {icon} to save", html=True) == ["Press X1 to save"]


@pytest.mark.parametrize(
    "markup", ["<b>red <mat-icon>house</b> red", "<p>red <mat-icon>house<p>red", "red <md-icon>house"]
)
def test_an_icon_without_its_end_tag(markup):
    assert html(markup) == markup.replace("red", "rot")


@pytest.mark.parametrize(
    "markup",
    [
        '<span class="icon-text">red house</span>',
        '<a class="icon">house</a>',
        '<i class="fancy">house</i>',
        '<span class="iconic">house</span>',
    ],
)
def test_words_beside_an_icon_are_not_its_name(markup):
    assert html(markup) == markup.replace("red", "rot").replace("house", "Haus")


def test_an_icon_has_its_title_translated_and_keeps_labels_apart():
    assert html("<mat-icon title=house>house</mat-icon>") == "<mat-icon title=Haus>house</mat-icon>"
    assert first_queries("Home<mat-icon>house</mat-icon>About", html=True) == ["Home", "About"]
