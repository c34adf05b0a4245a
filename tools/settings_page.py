"""Prints docs/settings.md from the settings' own definitions."""

from uav_detect.settings import NODES, Settings, choices, limits, names_for, tagged

print("""# Settings

<!-- Generated: python tools/settings_page.py > docs/settings.md -->

Each setting is a ROS parameter of the nodes named, a key in a parameter file, and an option of the
commands that use it (`min_score` is `--min-score`). Options and launch arguments override the file.
A list may be written as one text, `1,2,3`. Files named in a parameter file are relative to it.

```yaml
/**:
  ros__parameters:
    airframe: ardrone2
    min_score: 0.7
```

*Live* settings change while a node runs; the rest only while it is unconfigured. *ROS* settings
are no command's options. Every node also takes `params` (a parameter file), `autostart` and
[`required`](ros.md#lifecycle).""")
shown: set[str] = set()
for node in NODES:
    print(f"\n## {node}\n\n| Setting | Default | Values | Meaning |\n|---|---|---|---|")
    for name in (x for x in names_for(node) if x not in shown):
        field, bounds = Settings.model_fields[name], limits(name)
        others = [f"also {x}" for x in NODES if x != node and name in names_for(x)]
        marks = ["live"] * tagged(name, "live") + ["ROS"] * tagged(name, "ros") + others
        default = "" if field.default in ("", ()) else f"`{str(field.default).lower()}`"
        values = f"{bounds[0]:g} to {bounds[1]:g}" if bounds else ", ".join(choices(name))
        meaning = f"{field.description} *({', '.join(marks)})*" if marks else field.description
        print(f"| `{name}` | {default} | {values} | {meaning.replace('<', '&lt;')} |")
        shown.add(name)
