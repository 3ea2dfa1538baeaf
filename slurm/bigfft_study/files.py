"""Writes a study's files, so that neither a reader nor a crash leaves half of one."""

import contextlib
import os
import secrets
import shutil
from pathlib import Path


def copy_access(older: Path, draft: Path) -> bool:
    """Gives the draft the older file's owner, group, mode and ACL. False if that is not allowed."""
    about = older.stat()
    try:
        os.chown(draft, about.st_uid, about.st_gid)
    except OSError:
        if os.access(older, os.W_OK):
            return False
        with contextlib.suppress(OSError):  # a colleague's read-only file can only be replaced
            os.chown(draft, -1, about.st_gid)
    with contextlib.suppress(OSError):  # the draft may have inherited an ACL from its folder
        os.removexattr(draft, "system.posix_acl_access")
    shutil.copystat(older, draft)
    return True


def write_whole(path: Path, text: str) -> None:
    """Writes a draft and renames it, so that no reader sees half a file. Links are followed.

    A device, and a file whose owner or group the draft cannot take, are written in place."""
    data = text.encode("utf-8", "surrogateescape")
    target = Path(os.path.realpath(path))
    if os.path.lexists(target) and not target.is_file():
        target.write_bytes(data)
        return
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.draft")
    try:
        with draft.open("xb") as file:
            if target.exists() and not copy_access(target, draft):
                target.write_bytes(data)
                return
            file.write(data)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
