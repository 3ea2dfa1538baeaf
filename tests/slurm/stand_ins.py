"""Shell scripts that take the place of commands."""

import os


def path_with(folder, **scripts):
    """Writes the scripts to the folder, and returns a PATH that finds them first."""
    folder.mkdir(exist_ok=True)
    for name, text in scripts.items():
        (folder / name).write_text(f"#!/bin/bash\n{text}\n")
        (folder / name).chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"
