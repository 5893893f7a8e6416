"""Carries out docker/Dockerfile with no container engine, then runs the main job in the result.

Each stage is a chroot into a fresh copy of a minimal Debian 12. It needs root and debootstrap.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOCKERFILE = ROOT / "docker" / "Dockerfile"


def run(*command):
    subprocess.run(list(map(str, command)), check=True)


@dataclass
class Stage:
    root: Path
    user: str = "0:0"
    folder: str = "/"
    variables: list[str] = field(default_factory=lambda: ["PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root"])
    mounts: dict[str, str] = field(default_factory=lambda: {"/proc": "/proc", "/dev": "/dev"})

    def inside(self, path):
        return self.root / path.lstrip("/")

    def run(self, *command):
        # The mounts live in a namespace of their own, and end with the command.
        steps = [["mount", "--rbind", source, str(self.inside(target))] for target, source in self.mounts.items()]
        enter = ["chroot", f"--userspec={self.user}", str(self.root), "env", "-i", "-C", self.folder]
        steps.append([*enter, *self.variables, *command])
        run("unshare", "--mount", "sh", "-c", " && ".join(map(shlex.join, steps)))

    def share_compiler_cache(self, cache):
        self.inside("/ccache").mkdir()
        self.mounts["/ccache"] = cache
        # A checkout with the test libraries builds with -Werror, and the cache is keyed by the flags.
        self.inside("/werror.cmake").write_text("set(SEGUE_WERROR ON)\n")
        self.variables += ["CCACHE_DIR=/ccache", "CMAKE_TOOLCHAIN_FILE=/werror.cmake"]


def base_system(folder):
    base = folder / "base"
    if not (folder / "base-complete").exists():
        shutil.rmtree(base, ignore_errors=True)
        run("debootstrap", "--variant=minbase", "bookworm", base)
        run("chroot", base, "apt-get", "clean")
        shutil.copy("/etc/hosts", base / "etc")
        (folder / "base-complete").touch()
    return base


def copy(words, stage, stages):
    if words[0].startswith("--from="):
        for source in stages[words[0].removeprefix("--from=")].root.glob(words[1].lstrip("/")):
            shutil.copy(source, stage.inside(words[2]))
        return
    rules = DOCKERFILE.with_suffix(".dockerignore").read_text().splitlines()
    admitted = [ROOT / rule[1:] for rule in rules if rule.startswith("!")]
    run("cp", "-r", *filter(Path.exists, admitted), stage.inside(words[1]))


def build(folder, cache):
    """Gives the last stage, and the command that its container would run."""
    base, stages, command = base_system(folder), {}, []
    for line in DOCKERFILE.read_text().replace("\\\n", " ").splitlines():
        if not line or line.startswith("#"):
            continue
        print(f"=== {line}", flush=True)
        instruction, rest = line.split(" ", 1)
        match instruction, rest.split():
            case "FROM", ["debian:12-slim", *alias]:
                name = alias[-1] if alias else "image"
                stage = stages[name] = Stage(folder / name)
                shutil.rmtree(stage.root, ignore_errors=True)
                run("cp", "-a", base, stage.root)
                if name == "build":
                    stage.variables.append(f"SEGUE_JOBS={os.environ.get('SEGUE_JOBS', os.cpu_count())}")
                    if cache:
                        stage.share_compiler_cache(cache)
            case "WORKDIR", [path]:
                stage.folder = path
                stage.inside(path).mkdir(exist_ok=True)
            case "COPY", words:
                copy(words, stage, stages)
            case "RUN", _:
                stage.run("sh", "-c", rest)
            case "USER", [user]:
                stage.user = user
            case "ENV", assignments:
                stage.variables += assignments
            case "ENTRYPOINT" | "CMD", _:
                command += json.loads(rest)
            case "EXPOSE", _:
                pass
            case _:
                raise SystemExit(f"cannot carry out: {line}")
    return stage, command


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to keep the roots")
    parser.add_argument("--ccache", help="a compiler cache to share with the build")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    image, command = build(args.folder.resolve(), args.ccache)
    run("du", "-sh", args.folder / "base", image.root)
    image.run(*command, "--help")
    shutil.copy(Path(__file__).with_name("main_job.sh"), image.inside("/tmp"))
    image.run("/tmp/main_job.sh")
