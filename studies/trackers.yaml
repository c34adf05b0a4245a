# The tracker paper's comparison, on `simulate --protocol trackers`. See docs/studies.md.
recordings:
  calm: {path: flights/calm, labels: truth.csv}
  agile: {path: flights/agile, labels: truth.csv}
  moving background: {path: flights/moving_background, labels: truth.csv}
detectors: shipped
trackers: [window, none, boosting, mosse, medianflow, mil, tld, kcf, goturn, csrt]
frame_limits: [10, 20, 30, 40, 50, 60, 70, 80, 90, 100]
settings:
  airframe: ardrone2
