"""Draw a report from saved numbers: its figures, its tables, and one page that holds them all."""

import logging
from base64 import b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nmt.settings.evaluation import ReportSettings
from pipeline.recipe import by_key
from pipeline.report import saved, score_tables
from pipeline.report.canvas import DPI, Fonts, assign_styles, find_fonts, render
from pipeline.report.data import data_sections
from pipeline.report.saved import Metrics, read_metrics
from pipeline.report.sections import Section, model_sections, score_sections
from pipeline.report.table import Score, display, write_csv, write_latex
from pipeline.report.verdict import verdict
from pipeline.workspace.parallel import map_blocks

logger = logging.getLogger(__name__)


def draw_report(folder: Path, settings: ReportSettings) -> None:
    """Add the page, the figures and the tables to a folder of saved numbers."""
    metrics = read_metrics(folder / saved.METRICS)
    inspection = read_metrics(folder / saved.INSPECTION)
    models, plotted = inspection.get("models", {}), inspection.get("plotted", ())
    styles = assign_styles(dict.fromkeys([*plotted, *metrics.get("systems", ())]))
    # Among several runs, a model takes the colour of its run's first system.
    model_styles = {
        model: next((s for name, s in styles.items() if f"{name}/".startswith(f"{model}/")), own)
        for model, own in assign_styles(models).items()
    }
    sections = list(score_sections(metrics, inspection, styles)) if metrics else []
    if data := read_metrics(folder / saved.DATA):
        sections += data_sections(data)
    sections += model_sections(models, model_styles)
    fonts = find_fonts([*styles, *_labels(models)])
    notes = list(metrics.get("notes", ()))
    if fonts.missing:
        notes.append(
            f"No installed font has {' '.join(sorted(fonts.missing)[:5])}, so figures show boxes "
            "instead. Install a font for that script, such as one of Noto's, and run `nmt plot`."
        )
        logger.warning("Note: %s", notes[-1])
    (folder / saved.TABLES).mkdir()
    for section in sections:
        write_csv(folder / saved.TABLES / f"{section.name}.csv", section.table)
        write_latex(folder / saved.TABLES / f"{section.name}.tex", section.table)
    page = _template().render(
        metrics=metrics,
        measures=score_tables.measures(metrics) if metrics else {},
        provenance=read_metrics(folder / saved.PROVENANCE),
        sections=sections,
        images=_save_figures(sections, settings, fonts, folder / saved.FIGURES),
        styles=styles,
        notes=notes,
        verdict=verdict(metrics) if metrics else [],
    )
    (folder / saved.PAGE).write_text(page, encoding="utf-8")


def _labels(models: Metrics) -> Iterator[str]:
    """The user's text in the figures of models."""
    for name, model in models.items():
        yield name
        yield from model.get("phrases", {}).get("texts", ())
        for heat_map in model.get("attention", ()):
            yield from heat_map["source"] + heat_map["target"]


def _save_figures(
    sections: Sequence[Section], settings: ReportSettings, fonts: Fonts, folder: Path
) -> dict[str, dict[str, Any]]:
    """Write each figure's files, and return what the page needs to show it."""
    figures = {section.name: section.draw for section in sections if section.draw}

    def save(name: str) -> dict[str, Any]:
        files = render(figures[name], ["png", *settings.formats], fonts, settings.width)
        for suffix in settings.formats:
            (folder / f"{name}.{suffix}").write_bytes(files[suffix])
        inches = int.from_bytes(files["png"][16:20]) / DPI  # the width in a PNG's header
        return {"data": b64encode(files["png"]).decode(), "inches": inches}

    folder.mkdir()
    return dict(zip(figures, map_blocks(save, figures), strict=True))


def _template() -> Any:
    environment = Environment(
        loader=PackageLoader("pipeline.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"display": display, "by_key": by_key}
    environment.tests |= {"score": lambda cell: isinstance(cell, Score)}
    return environment.get_template("page.html")
