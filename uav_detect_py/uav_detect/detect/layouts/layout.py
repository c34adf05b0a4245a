"""A reading that can tell whether an ONNX export is its own."""

from abc import abstractmethod
from enum import Enum, auto

from uav_detect.detect.export import Export
from uav_detect.detect.reading import Reading
from uav_detect.settings import Settings


class Match(Enum):
    NO = auto()
    POSSIBLE = auto()
    """The outputs could be read this way, if the user says so."""
    SURE = auto()

    @classmethod
    def sure_if(cls, evident: object) -> "Match":
        return cls.SURE if evident else cls.POSSIBLE


class Layout(Reading):
    def __init__(self, export: Export, settings: Settings) -> None:
        """Called only where `match` allows."""
        self.names = export.metadata.names

    @classmethod
    @abstractmethod
    def match(cls, export: Export) -> Match: ...
