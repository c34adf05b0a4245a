#!/usr/bin/env bash
# Prints the Python to build with: a sourced ROS 2's own, or else the one that .python-version names.
cd "$(dirname "$0")/.." || exit
if [ -n "${ROS_DISTRO:-}" ] && ros2=$(command -v ros2); then
  read -ra shebang < <(sed -n '1s/^#!//p' "$ros2")
  exec "${shebang[@]}" -c 'import sys; print(sys.executable)'
fi
version=$(<.python-version)
check="import sys; assert '%d.%d' % sys.version_info[:2] == '$version'; print(sys._base_executable)"
for python in "python$version" python3 .venv/bin/python \
  "$(uv python find --system "$version" 2>/dev/null)" \
  "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version"*/bin/python; do
  "$python" -I -c "$check" 2>/dev/null && exit
done
exit 1
