"""Separating a model's private thinking from its answer."""

import re

from werewolf_sim.language.replies.loose_json import objects_in

_TAG = (
    r"(?:\w{1,10}:)?(?:think|thinking|thoughts?|reasoning|reflection|analysis|scratch_?pad"
    r"|inner[ _]?(?:thoughts?|monologue)|private|思考|内心)"
)
# The marks that open and close a thought: tags, and the forms of Mistral, Kimi, gpt-oss and Gemma.
_OPENS = (
    rf"<{_TAG}>|\[think\]|◁think▷|<\|begin_of_thought\|>"
    r"|<\|channel\|>analysis<\|message\|>|<\|channel>thought"
)
_CLOSES = (
    rf"</{_TAG}>|\[/think\]|◁/think▷|<\|end_of_thought\|>"
    r"|<\|channel\|>final(?:[^<]{0,20}<\|constrain\|>\w+)?<\|message\|>|<channel\|>"
)
_MARK = re.compile(f"({_OPENS})|{_CLOSES}", re.IGNORECASE)
_LABEL = (
    r"(?:(?:inner|private|internal|hidden)[ _])?(?:thoughts?|thinking|monologue|reasoning)"
    r"|(?:private|inner)(?: note)?|内心(?:独白|OS)?|心想|思考"
)
_INSIDE_BRACKETS = r"(?:[^(（\[【)）\]】]|[(（\[【][^(（\[【)）\]】]*[)）\]】])*+"
_ASIDE = re.compile(rf"[(（\[【](?:{_LABEL})[:：]({_INSIDE_BRACKETS})[)）\]】]", re.IGNORECASE)
_UNBOUNDED = re.compile(
    rf"""(?:^[-* ]{{0,4}}|[(（\[【"'])(?:{_LABEL})["'*]{{0,2}}[:：]""", re.I | re.M
)
_OBJECT = "\0"  # It stands for an object while the text around that is searched for tags.


def split_thinking(content: str) -> tuple[str, str]:
    """The answer, and the thinking around it.

    Tags inside the object that starts a reply are left, to be dealt with field by field.
    """
    content = content.replace(_OBJECT, "").strip()
    first = next(objects_in(content), None) if content.startswith(("{", "```")) else None
    if first is None:
        return _without_tagged(content)
    answer, thinking = _without_tagged(_OBJECT + content[first.end :])
    leading = content[: first.end]
    return answer.replace(_OBJECT, leading), thinking.replace(_OBJECT, leading)


def has_unbounded_thought(speech: str) -> bool:
    """Whether a part is labelled as private, with nothing to show where that part ends."""
    return _UNBOUNDED.search(speech) is not None


def spoken_part(speech: str) -> tuple[str, str]:
    """A speech's words for the table, and what its author marked as private thought."""
    aloud, tagged = _without_tagged(speech)
    return _ASIDE.sub("", aloud).strip(), "\n".join([tagged, *_ASIDE.findall(aloud)]).strip()


def _without_tagged(text: str) -> tuple[str, str]:
    aloud: list[str] = []
    thoughts: list[str] = []
    depth = position = 0
    for mark in _MARK.finditer(text):
        (thoughts if depth else aloud).append(text[position : mark.start()])
        position = mark.end()
        if mark[1]:
            depth += 1
        elif depth:
            depth -= 1
        else:  # The opening tag was in the chat template, so all before this was thought.
            thoughts += aloud
            aloud = []
    (thoughts if depth else aloud).append(text[position:])
    return "".join(aloud).strip(), "\n".join(filter(None, thoughts)).strip()
