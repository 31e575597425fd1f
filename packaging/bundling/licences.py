"""The licence texts of everything in a bundle, and a refusal of anything that is GPL alone."""

import json
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import Distribution
from pathlib import Path

from bundling.steps import PACKAGING, conda_packages, files_in

_TEXT = re.compile("licen[cs]e|copying|notice|authors", re.IGNORECASE)
_GPL = re.compile(r"\bA?GPL|GNU (Affero )?General Public")


@dataclass(frozen=True)
class Part:
    name: str
    licence: str
    root: Path
    texts: list[Path]


def is_gpl_only(licence: str) -> bool:
    return all(_GPL.search(choice) for choice in re.split(" or ", licence, flags=re.IGNORECASE))


def write_licences(folder: Path, site: Path, conda: Iterable[Path]) -> None:
    parts = [*_wheels(site), *(part for each in conda for part in _conda_parts(each))]
    lines = dict.fromkeys(f"{part.name}: {part.licence}" for part in parts)
    embedded = list(_conda_parts(conda_packages("embedded", "linux-64")))
    if refused := [part.name for part in parts + embedded if is_gpl_only(part.licence)]:
        sys.exit(f"These may not ship, being under the GPL alone: {', '.join(refused)}")
    shutil.copytree(PACKAGING / "licences", folder)
    for part in parts + embedded:
        for text in part.texts:
            copy = folder / part.name.split()[0] / text.relative_to(part.root).as_posix().replace("/", "-")
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(text, copy)
    with (folder / "README.txt").open("a") as index:
        index.writelines(f"{line}\n" for line in sorted(lines, key=str.lower))


def _wheels(site: Path) -> Iterator[Part]:
    for info in site.glob("*.dist-info"):
        package = Distribution.at(info)
        texts = [file for file in files_in(info) if _TEXT.search(str(file.relative_to(info)))]
        root = info / "licenses" if all(text.is_relative_to(info / "licenses") for text in texts) else info
        yield Part(f"{package.name} {package.version}", _declared(package), root, texts)


def _declared(package: Distribution) -> str:
    fields = package.metadata
    classes = [
        line.split(" :: ")[-1] for line in fields.get_all("Classifier", []) if line.startswith("License")
    ]
    return fields.get("License-Expression") or " OR ".join(classes) or fields["License"].splitlines()[0]


def _conda_parts(environment: Path) -> Iterator[Part]:
    for record in environment.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        # micromamba adds pip unasked, and it does not ship.
        if package["name"] == "pip":
            continue
        root = Path(package["extracted_package_dir"]) / "info" / "licenses"
        yield Part(f"{package['name']} {package['version']}", package["license"], root, files_in(root))
