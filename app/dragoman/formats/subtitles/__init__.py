"""SRT and WebVTT subtitles. A sentence that runs over several cues is translated whole, and shared out among them."""

from functools import partial

from dragoman.formats.common.entities import Entities
from dragoman.formats.common.file import Format
from dragoman.formats.common.markup import Spelling
from dragoman.formats.subtitles.cues import srt_slots, vtt_slots
from dragoman.formats.subtitles.reader import cue_document

SRT = Format((".srt",), "application/x-subrip", partial(cue_document, spelling=Spelling), slots=srt_slots)
VTT = Format((".vtt",), "text/vtt", partial(cue_document, spelling=partial(Entities, strict=True)), slots=vtt_slots)
