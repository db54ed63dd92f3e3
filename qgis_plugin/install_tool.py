"""The tool "Install engine"."""

import zipfile
from email import message_from_bytes
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
)

from .child import Cancelled
from .install import WHEEL, Order, install, remove
from .install_python import base_python
from .install_systems import PYTHONS
from .location import named_python, pointer
from .proxy import proxy_variables
from .tool import Tool
from .toolbox import VERSION

ACTIONS = {"install": "Install or repair", "remove": "Remove"}
DEVELOPERS_EXTRAS = {"dev", "bench", "docs"}
INSTALL = {
    "name": "install_engine",
    "title": "Install engine",
    "group": "setup",
    "tags": ["setup", "repair", "python", "dependencies"],
    "help": "Install, repair or remove the program that does the work of geoload's tools.",
}


class InstallTool(Tool):
    def shortHelpString(self) -> str:
        return (
            f"{self.shortDescription()} Run it once, and again after updating the plugin.\n"
            "It downloads libraries from the Python Package Index and pytorch.org into a folder "
            "of its own, and needs about 2 GB. QGIS's own Python is not changed. If it fails "
            "or you cancel, an earlier engine keeps working."
        )

    def initAlgorithm(self, config: Any = None) -> None:
        self._add(
            QgsProcessingParameterEnum("ACTION", "Action", list(ACTIONS.values()), defaultValue=0),
            "A repair builds the engine anew. Remove deletes only what this tool made.",
        )
        if extras := _extras():
            parameter = QgsProcessingParameterEnum(
                "EXTRAS", "Optional parts", extras, allowMultiple=True, optional=True
            )
            parameter.setUsesStaticStrings(True)
            self._add(parameter, "Further libraries to install. Choose them again in a repair.")
        folder = Qgis.ProcessingFileParameterBehavior.Folder
        self._add(
            QgsProcessingParameterFile("WHEELS", "Folder of wheels", folder, optional=True),
            "For a computer without internet: a folder filled by `pip download` on another.",
        )
        self._add(
            # The default filter, *.*, refuses a name such as python3.
            QgsProcessingParameterFile(
                "PYTHON", "Python to build on", optional=True, fileFilter="All files (*)"
            ),
            f"The program file of a Python {PYTHONS[0]} to {PYTHONS[-1]}. By default one is "
            "looked for.",
            advanced=True,
        )
        self._add(
            QgsProcessingParameterBoolean("PYTORCH_ORG", "Allow downloads from pytorch.org", True),
            "On Linux, the small CPU build of torch comes from there unless pip's index has it.",
            advanced=True,
        )
        self.addOutput(QgsProcessingOutputFile("ENGINE", "The engine's Python"))

    def _add(
        self, parameter: QgsProcessingParameterDefinition, text: str, advanced: bool = False
    ) -> None:
        parameter.setHelp(text)
        if advanced:
            parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
        self.addParameter(parameter)

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        try:
            if list(ACTIONS)[self.parameterAsEnum(parameters, "ACTION", context)] == "remove":
                remove(feedback)
                feedback.pushInfo("The engine is removed.")
                return {}
            python = install(self._order(parameters, context, feedback), feedback)
        except Cancelled:
            return {}
        except OSError as error:
            raise QgsProcessingException(
                f"The engine in {pointer().parent} cannot be changed ({error.strerror or error}). "
                "Check that the disk has room and that you may write and run programs there."
            ) from None
        feedback.setProgress(100)
        feedback.pushInfo("The engine is ready.")
        if named := named_python():
            feedback.pushWarning(f"The tools will use {named[0]} until you clear {named[1]}.")
        return {"ENGINE": str(python)}

    def _order(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> Order:
        if not WHEEL.is_file():
            raise QgsProcessingException(
                f"This copy of the plugin lacks {WHEEL.name}. Install the plugin from its zip."
            )
        wheels = self.parameterAsFile(parameters, "WHEELS", context)
        if wheels and not any(Path(wheels).glob("*.whl")):
            raise QgsProcessingException(
                f'{wheels} holds no .whl files. Choose another "Folder of wheels", or leave it '
                "empty to download them."
            )
        extras = parameters.get("EXTRAS") and self.parameterAsEnumStrings(
            parameters, "EXTRAS", context
        )
        return Order(
            base=base_python(self.parameterAsFile(parameters, "PYTHON", context), feedback),
            extras=extras or [],
            wheels=wheels,
            ask_pytorch=self.parameterAsBoolean(parameters, "PYTORCH_ORG", context),
            proxy={} if wheels else proxy_variables(),
        )


def _extras() -> list[str]:
    """Return the optional parts that the wheel declares; none where it is absent or damaged."""
    try:
        with zipfile.ZipFile(WHEEL) as wheel:
            metadata = message_from_bytes(wheel.read(f"geoload-{VERSION}.dist-info/METADATA"))
    except (OSError, zipfile.BadZipFile):
        return []
    return sorted(set(metadata.get_all("Provides-Extra", [])) - DEVELOPERS_EXTRAS)
