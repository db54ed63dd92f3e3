"""One of the engine's workflows as a Processing tool."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from qgis import utils
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterFolderDestination,
    QgsProject,
)

from .child import Cancelled
from .companions import with_companions
from .engine import Refused, run_job
from .follow_on import FollowOn, preselect, with_result_layers
from .inputs import Inputs
from .layer_or_column import as_one, sorted_out, with_columns
from .loading import store_styles
from .location import engine_python
from .origins import record
from .outputs import Outputs, declare_output
from .parameters import input_parameter
from .replacing import ShownLayers
from .results import Result
from .tool import Tool
from .toolbox import Declared
from .wording import for_the_dialog, help_page, in_dialog_words

FOLDER_HELP = (
    "A folder for all of the result's files, from which its layers load. A temporary one is copied "
    "beside the project when that is saved."
)


class JobTool(Tool):
    job = ""
    """The engine's job, if it has another name than the tool."""

    def __init__(self, declared: Declared) -> None:
        super().__init__(declared)
        # Here each output has its own destination and format.
        asked = [o for o in declared["options"] if o["name"] not in ("out", "format")]
        self._options = for_the_dialog(with_result_layers(with_companions(with_columns(asked))))

    def shortHelpString(self) -> str:
        return help_page(self._declared, self._options)

    def initAlgorithm(self, config: Any = None) -> None:
        for option in self._options:
            self.addParameter(input_parameter(option))
        folder = QgsProcessingParameterFolderDestination("OUT", "Result folder", optional=True)
        folder.setHelp(FOLDER_HELP)
        self.addParameter(folder)
        for output in self._declared["outputs"]:
            declare_output(self, output)

    def preprocessParameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Take a choice by its name in any letter case, or by the number that QGIS's help shows."""
        parameters = dict(parameters)
        for option in self._options:
            name = option["name"].upper()
            for number, choice in enumerate(option["choices"]):
                if str(parameters.get(name)).casefold() in (str(number), choice.casefold()):
                    parameters[name] = choice
                    break
        return parameters

    def checkParameterValues(self, parameters: dict[str, Any], context: Any) -> tuple[bool, str]:
        parameters = sorted_out(self.preprocessParameters(parameters), self._options, context)
        return super().checkParameterValues(parameters, context)

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        engine_python()
        parameters = sorted_out(self.preprocessParameters(parameters), self._options, context)
        earlier = FollowOn(self, parameters, context, feedback)
        parameters = earlier.filled_in(self._options)
        outputs = Outputs(self, parameters, context)
        folder = outputs.folder()
        shown = ShownLayers(context.project() or QgsProject.instance(), folder)
        scratch = Path(tempfile.mkdtemp(prefix="geoload-"))
        inputs = Inputs(self, parameters, context, feedback, scratch)
        try:
            options = as_one(inputs.options(self._options), self._options) | {"out": str(folder)}
            options = self.completed(options, earlier)
            outputs.check(self._declared["outputs"], folder, inputs.files, inputs.tables)
            options["originals"] = sorted(map(str, inputs.files))
            if options.get("overwrite"):
                shown.release()
            for finding in run_job(self.job or self.name(), options, scratch, feedback):
                feedback.pushInfo(self._reworded(finding, inputs))
            result = Result.open(folder)
            record(result, options, earlier.readings_layer_id())
            return self._delivered(result, outputs, shown)
        except Refused as refusal:
            raise QgsProcessingException(self._reworded(str(refusal), inputs)) from None
        except Cancelled:
            return {}
        finally:
            shown.restore()
            shutil.rmtree(scratch, ignore_errors=True)

    def _delivered(self, result: Result, outputs: Outputs, shown: ShownLayers) -> dict[str, str]:
        store_styles(self._declared["outputs"], result)
        results = {"OUT": str(result.folder)}
        for output in self._declared["outputs"]:
            if target := outputs.deliver(output, result, shown):
                results[output["name"]] = target
        return results

    def completed(self, options: dict[str, Any], earlier: FollowOn) -> dict[str, Any]:
        """Add to the engine's options what the dialog does not ask for."""
        return options

    def createCustomParametersWidget(self, parent: Any = None) -> None:
        """QGIS asks for this just before it builds its own dialog."""
        preselect(self, utils.iface and utils.iface.activeLayer())

    def _reworded(self, message: str, inputs: Inputs) -> str:
        """Name layers and parameters as the dialog does, not as the command line does."""
        for path, name in inputs.layer_names.items():
            message = message.replace(path, name).replace(Path(path).name, name)
        return in_dialog_words(message, [*self._declared["options"], *self._options])
