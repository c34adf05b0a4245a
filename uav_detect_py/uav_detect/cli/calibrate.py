import math

from uav_detect.calibrate import procedure
from uav_detect.calibrate.physical import Value
from uav_detect.cli import options
from uav_detect.cli.recording import open_recording
from uav_detect.evaluate.notes import collected
from uav_detect.evaluate.truth import load_truth
from uav_detect.io.parameter_files import parameters_text
from uav_detect.io.results import results
from uav_detect.settings import Settings

_UNITS = {"m": (100, "cm"), "s": (1000, "ms"), "rad": (180 / math.pi, "deg"), "share": (100, "%")}


def _line(found: Value) -> str:
    factor, unit = _UNITS[found.unit]
    if math.isinf(found.sigma):
        return f"{found.name:26} not determined by this flight; left as it was"
    return f"{found.name:26} {found.value * factor:8.2f} +- {found.sigma * factor:.2f} {unit}"


@options.with_settings("detector", "geometry", "vicon")
def calibrate(
    settings: Settings,
    out: options.Out,
    bag: options.Flight = None,
    boxes: options.Boxes = None,
    truth: options.TruthFile = None,
    topic: options.Topic = "",
    fps: options.Fps = None,
    start: options.Start = 0,
    end: options.End = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Fit the camera's mount, the clock offset and the detector's bias. Writes params.yaml.

    For the lens itself, use ROS's camera_calibration.
    """
    with (
        collected() as warnings,
        open_recording(bag, boxes, truth, topic, fps, settings) as recording,
        results(out, ["params.yaml"], overwrite) as folder,
    ):
        recording.lenses.required()
        reference = load_truth(recording.source, truth, settings)
        found = procedure.calibrate(
            recording.observed(start, end, "Calibrating"), recording.lenses, reference, settings
        )
        fitted = {"correction", "correction_model", *found.rig, *found.detector}
        sections = {
            "As given.": {name: x for name, x in settings.changed().items() if name not in fitted},
            "The rig. These hold for any detector, and `label` uses them.": found.rig,
            "One detector's bias and noise. These are not applied to another.": found.detector,
        }
        lines = [*map(_line, found.values), *found.notes]
        text = parameters_text(out, [*lines, *(f"Warning: {x}" for x in warnings)], sections)
        (folder / "params.yaml").write_text(text, "utf-8", "backslashreplace")
    print(*lines, f"Wrote {out / 'params.yaml'}", sep="\n")
