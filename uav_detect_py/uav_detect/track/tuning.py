"""The tracker's numbers. Lengths are in the drone's own size, and evidence is in log-odds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    agility: float = 5.0
    """How much the velocity may change in a second, in sizes a second."""
    first_speed: float = 6.0
    velocity_memory_s: float = 0.7
    gate: float = 11.3
    """Chi-square, for 99 % with three degrees of freedom."""

    evidence_s: float = 0.4
    """Evidence is averaged over this time, since a second look at the same thing adds nothing."""
    most_evidence: float = 6.0
    least_hit: float = -2.0
    least_still_hit: float = 0.5
    """A box that is worth less counts as a miss. The second is for what lies still in clutter."""
    miss: float = -3.0
    first_doubt: float = 3.0
    doubt_s: float = 0.15
    """A new track must make up this doubt, which fades in this time."""
    hysteresis: float = 1.5
    """What a track gains by being confirmed."""

    prior: float = -1.7
    """Added to a box's log-odds, since a video gives so many chances to be wrong."""
    moved: float = 1.4
    """The motion evidence from which a thing counts as moving; half of it, once confirmed."""
    still_on_plain: float = 0.5
    camera_travels: float = 1.0
    """Taken from the evidence where looks alone must do."""
    at_the_edge: float = 1.5
    """Taken where the frame cuts the box, which may then be the end of an arm or a propeller."""
    flown: float = 0.7
    """A confirmed track that has come this far is kept on its looks."""

    tentative_s: float = 0.15
    lost_s: float = 1.5
    """An unconfirmed track outlasts a miss for the first time; a lost id is kept for the second."""


TUNING = Tuning()
