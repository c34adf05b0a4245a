# The tracker paper's comparison on the Halmstad data set's validation clips of one drone, since
# track-by-detection follows only one. Their labels are loose. See docs/studies.md.
recordings:
  medium:
    - &clip {path: "V_DRONE_10[349]/video.mp4", labels: gt.txt, match: centre, end: 3.32}
    - {<<: *clip, path: V_DRONE_110/video.mp4}
  distant:
    - {<<: *clip, path: V_DRONE_069/video.mp4}
    - {<<: *clip, path: V_DRONE_105/video.mp4}
    - {<<: *clip, path: "V_DRONE_11[1-4]/video.mp4"}
detectors: shipped
trackers: [window, none, boosting, mosse, medianflow, mil, tld, kcf, goturn, csrt]
frame_limits: [10, 20, 50, 100]
