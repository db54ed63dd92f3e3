"""The tool that loads a result folder, whoever made it."""

from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputHtml,
    QgsProcessingOutputMultipleLayers,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFile,
)

from .links import STALE
from .loading import load, open_output, store_styles
from .results import Result
from .tool import Tool
from .toolbox import TOOLS, Declared
from .wording import in_dialog_words

FORMAT_VERSION = 1
OPEN = {
    "name": "open",
    "title": "Open a result",
    "group": "steps",
    "tags": ["load", "result", "folder", "layers", "reopen"],
    "help": "Load the layers of a result folder in their styles, whether it was made in QGIS, in a "
    "terminal or by an earlier version. It needs no engine.",
}


class OpenTool(Tool):
    def initAlgorithm(self, config: Any = None) -> None:
        kind = Qgis.ProcessingFileParameterBehavior.Folder
        folder = QgsProcessingParameterFile("FOLDER", "Result folder", kind)
        folder.setHelp("The folder that holds summary.json.")
        every = QgsProcessingParameterBoolean(
            "ALL", "Also load the lesser layers and tables", False
        )
        every.setHelp("Such as the links within zones, and the forecast's scores.")
        self.addParameter(folder)
        self.addParameter(every)
        self.addOutput(QgsProcessingOutputMultipleLayers("LAYERS", "Layers"))
        self.addOutput(QgsProcessingOutputHtml("REPORT", "Report"))

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        result = _opened(Path(self.parameterAsFile(parameters, "FOLDER", context)).resolve())
        every, layers = self.parameterAsBoolean(parameters, "ALL", context), []
        tool = _tool_of(result)
        store_styles(tool["outputs"], result)
        for output in tool["outputs"]:
            file = output["file"]
            is_layer = file.endswith((".gpkg", ".csv")) and result.has(file)
            if not is_layer or not (every or output["by_default"]):
                continue
            if not (result.folder / file).exists():
                feedback.pushWarning(f"{file} is missing from the folder.")
            elif (layer := open_output(output, result)).isValid():
                layers.append(load(output, layer, result, context, context.project()))
        for finding in result.summary["findings"]:
            feedback.pushInfo(in_dialog_words(finding, tool["options"]))
        if result.edited_layers():
            feedback.pushWarning(STALE.format(result.folder.name))
        report = result.folder / "report.html"
        return {"LAYERS": layers} | ({"REPORT": str(report)} if report.exists() else {})


def _opened(folder: Path) -> Result:
    if not (result := Result.at(folder)):
        raise QgsProcessingException(
            f"{folder} is no geoload result. Choose the folder that holds summary.json."
        )
    if result.summary["format_version"] > FORMAT_VERSION:
        raise QgsProcessingException(
            f"{folder} was written by a newer geoload. Upgrade the plugin to open it."
        )
    return result


def _tool_of(result: Result) -> Declared:
    """A summary names no tool. It is the one that gives most of its files, from like options."""
    settings = set(result.summary["settings"])

    def likeness(tool: Declared) -> tuple[int, float]:
        options = {option["name"] for option in tool["options"]}
        files = {output["file"] for output in tool["outputs"]}
        return sum(map(result.has, files)), len(options & settings) / len(options | settings)

    return max(TOOLS, key=likeness)
