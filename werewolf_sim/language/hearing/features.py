"""What the model sees of each mention of a seat or a role: the words and concepts around it."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, pairwise, takewhile

from werewolf_sim.language.hearing.words import ACTORS, BREAK, ME, QUESTION, SEAT, Word

_CONCEPTS_EACH_SIDE, _WORDS_EACH_SIDE, _LONGEST_CLAUSE = 5, 6, 40
_BE = ("am", "was", "be", "been", "being", "got")
_STEM = 6  # Words that share this many first letters count as one.


def mentions(words: list[Word]) -> Iterator[tuple[Word, Sequence[Word], list[str]]]:
    """Each word that names seats or a role, with its clause and its features."""
    clauses = _clauses(words)
    concepts = [[word.concept for word in clause if word.concept] for clause in clauses]
    mood = ["?"] * any(word.concept == QUESTION for word in words)
    mood.append("en" if all(word.text.isascii() for word in words) else "zh")
    seats = list(dict.fromkeys(word.seats for word in words if word.seats))
    stems = [[word.concept or word.text[:_STEM] for word in clause] for clause in clauses]
    for number, clause in enumerate(clauses):
        earlier = concepts[number - 1] if number else []
        later = concepts[number + 1] if number + 1 < len(clauses) else []
        around = [*mood, *_neighbour("before", earlier[-6:]), *_neighbour("after", later[:6])]
        around += (
            [f"?{concept}" for concept in concepts[number]] if "?" in mood and not later else []
        )
        if any("IF" in each for each in concepts[max(0, number - 3) : number]):
            around.append("after a condition")
        for index, word in enumerate(clause):
            if word.seats or (word.role and _may_be_claimed(clause, index)):
                own = _in_clause(word, clause[:index][::-1], clause[index + 1 :], later)
                kind = "role" if word.role else "seat"
                wider = _in_passage(word, stems, number, index, seats)
                yield word, clause, [*own, *around, *wider, f"{kind} {mood[-1]}"]


def _may_be_claimed(clause: list[Word], index: int) -> bool:
    """A supposition is no claim, and a confession speaks of oneself.

    Nor is "checked" a claim without "I" as its doer, which only Chinese leaves out.
    """
    word, before = clause[index], clause[:index]
    if any(each.concept == "IF" for each in before[-6:]):
        return False
    if word.concept == "WOLF":
        return any(each.concept in (ME, "MY", "WE") for each in clause)
    is_passive = any(each.text in _BE for each in before[-2:]) and not word.text.endswith("ing")
    is_mine = any(each.text in ("i", "my") for each in before[-3:]) and not is_passive
    return is_mine or word.concept not in ACTORS or not word.text.isascii()


def _in_passage(
    word: Word, stems: list[list[str]], clause: int, index: int, seats: list[tuple[int, ...]]
) -> list[str]:
    """Conduct is described at length, and mostly that of the first or only seat that is named."""
    before = [*chain(*stems[:clause]), *stems[clause][:index]]
    after = [*stems[clause][index + 1 :], *chain(*stems[clause + 1 :])]
    if word.role:
        near = [("", *before[-3:]), (*after[:3], "")]
        return [
            *(f"{word.concept}<<<{stem}" for stem in before[-12:]),
            *(f"{word.concept}>>>{stem}" for stem in after[:8]),
            *(f"role {' '.join(near[0][-n:])}_" for n in (1, 2, 3)),
            *(f"role _{' '.join(near[1][:n])}" for n in (1, 2)),
            f"{word.concept} {near[0][-1]}_{near[1][0]}",
            f"{word.concept} {'ME' in stems[clause][:index]} {'MY' in stems[clause][:index]}",
        ]
    place = "only" if len(seats) == 1 else "first" if word.seats == seats[0] else "later"
    place += " addressed" * (len(stems[clause]) == 1 and "YOU" in after)
    own = list(takewhile(SEAT.__ne__, after))
    features = [place, f"{place} {min(len(before), 3)}", f"{place} of {len(seats)}"]
    features += [f"{place}<{stem}" for stem in before[-15:]] + [f"{place}>{stem}" for stem in after]
    return features + [f"own {stem}" for stem in own] + [f"own {a} {b}" for a, b in pairwise(own)]


def _clauses(words: list[Word]) -> list[list[Word]]:
    clauses: list[list[Word]] = [[]]
    for word in words:
        # English often joins clauses with a word where Chinese has a comma.
        starts_one = word.concept in ("BUT", "SO", "BECAUSE") or len(clauses[-1]) >= _LONGEST_CLAUSE
        if clauses[-1] and (word.concept in (BREAK, QUESTION) or starts_one):
            clauses.append([])
        if word.concept not in (BREAK, QUESTION):
            clauses[-1].append(word)
    return clauses


def _neighbour(side: str, concepts: list[str]) -> list[str]:
    """A clause that names no seat is probably about the one beside it."""
    prefix = f"{side}{'#' if SEAT in concepts else ''} "
    return [prefix + concept for concept in concepts] + [prefix + " ".join(concepts[:3])]


def _in_clause(
    word: Word, left: list[Word], right: list[Word], next_clause: list[str]
) -> list[str]:
    """`left` runs backward from the word."""
    before, after = (
        [each.concept for each in side if each.concept][:_CONCEPTS_EACH_SIDE]
        for side in (left, right)
    )
    l1, l2, l3, *_ = *before, "^", "^", "^"
    r1, r2, r3, *_ = *after, "$", "$", "$"
    features = [
        *("bias", word.text, f"{l1}_", f"{l2} {l1}_", f"{l3} {l2} {l1}_"),
        *(f"_{r1}", f"_{r1} {r2}", f"_{r1} {r2} {r3}"),
        *(f"{l1}_{r1}", f"{l1}_{r1} {r2}", f"{l2} {l1}_{r1}"),
        *(
            f"{l1}_{word.text}",
            f"{l2} {l1}_{word.text}",
            f"{word.text}_{r1}",
            f"{word.text}_{r1} {r2}",
        ),
    ]
    # What lies beyond another seat is more likely about that seat.
    near_left, near_right = (
        side[: side.index(SEAT) + 1] if SEAT in side else side for side in (before, after)
    )
    features += [f"<{c}" for c in near_left] + [f"<<{c}" for c in before[len(near_left) :]]
    features += [f">{c}" for c in near_right] + [f">>{c}" for c in after[len(near_right) :]]
    features += [f"<{a}<{b}" for a, b in combinations(near_left, 2)]
    features += [f">{a}>{b}" for a, b in combinations(near_right, 2)]
    features += [f"<{a}>{b}" for a in near_left[:3] for b in near_right[:4]]
    # A negation turns a whole clause round, whatever else is in it.
    if "NOT" in before:
        features += [f"not <{c}" for c in near_left] + [f"not >{c}" for c in near_right]
    if not (right or next_clause):
        features.append(f"{l2} {l1}_{word.text}.")
    if SEAT not in after and SEAT not in next_clause:
        features += [f"<{l1},{c}" for c in next_clause[:4]]
    for mark, side in (("[", left), ("]", right)):
        texts = [each.text for each in side[:_WORDS_EACH_SIDE]]
        features += [mark + text for text in texts]
        features += [f"{mark}{a} {b}" for a, b in pairwise(["_", *texts, "|"])]
    return features
