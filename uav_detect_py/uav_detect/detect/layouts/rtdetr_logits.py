"""RT-DETR and D-FINE from Transformers: a centred box in 0..1 and class logits for each query."""

from uav_detect.detect.export import Export
from uav_detect.detect.feed import Feed, Placement
from uav_detect.detect.layouts.layout import Layout, Match
from uav_detect.detect.reading import Found, Outputs, best_classes, corners_of, logit, sigmoid
from uav_detect.settings import Settings

_OUTPUTS = (("dets", "labels"), ("pred_boxes", "logits"), ("pred_boxes", "pred_logits"))


def output_names(export: Export) -> tuple[str, str] | None:
    """With four classes the two have one shape, so only their names tell them apart."""
    for names in _OUTPUTS:
        if export.trial.keys() >= set(names) and not export.size_input:
            boxes, logits = (export.trial[name] for name in names)
            if logits.ndim == 3 and logits.size and boxes.shape == (1, logits.shape[1], 4):
                return names
    return None


class RtDetrLogits(Layout):
    name, feed = "rtdetr-logits", Feed(size=(640, 640))

    def __init__(self, export: Export, settings: Settings) -> None:
        super().__init__(export, settings)
        names = output_names(export)
        assert names
        self._boxes, self._logits = names
        self.class_count = export.trial[self._logits].shape[2]

    @classmethod
    def match(cls, export: Export) -> Match:
        # Transformers gives these names to every DETR, however its pixels are normalised.
        return Match.POSSIBLE if output_names(export) else Match.NO

    def decode(self, outputs: Outputs, placement: Placement, min_score: float) -> Found:
        rows, logits, labels = best_classes(outputs[self._logits][0], logit(min_score))
        corners = placement.from_shares(corners_of(outputs[self._boxes][0, rows]))
        return Found(corners, sigmoid(logits), labels)
