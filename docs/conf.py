"""The site's settings. What only Sphinx can read is added here, so that pages stay plain."""

import inspect
import re

import geoload

project, release = "geoload", geoload.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 4
smartquotes = False
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_default_options = {"exclude-members": "contents"}
napoleon_use_ivar = True
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"
# Pygments has no CSV, and a bare name in a docstring may be a member of several classes.
suppress_warnings = ["misc.highlighting_failure", "ref.python"]

html_theme = "furo"
html_title = f"geoload {release}"
html_static_path = html_css_files = ["site.css"]
html_show_copyright = html_show_sphinx = html_copy_source = False

PARTS = {
    "start/": "Start",
    "how-to/": "How to",
    "methods/": "Methods",
    "reference/|(?=development)": "Reference",
}


def contents(index: str) -> str:
    """List each part's pages in the order in which the index links to them."""
    text = ""
    for start, caption in PARTS.items():
        pages = "\n".join(dict.fromkeys(re.findall(rf"\(((?:{start})[\w-]+)\.md", index)))
        text += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"
    return text


def _described(name: str, thing: object) -> str:
    if inspect.isclass(thing):
        inherited = ":inherited-members: BaseException, tuple"
        return f".. autoclass:: {name}\n   :members:\n   {inherited}\n"
    return f".. autofunction:: {name}\n"


def _returned(function: object) -> object:
    hint = inspect.get_annotations(function).get("return")
    return getattr(inspect.getmodule(function), hint, None) if isinstance(hint, str) else hint


def api() -> str:
    """Describe every public name as Python sees it, and the classes that functions return."""
    public = {f"geoload.{name}": getattr(geoload, name) for name in geoload.__all__}
    modules = {name: public.pop(name) for name in list(public) if inspect.ismodule(public[name])}
    jobs = {name: one for name, one in public.items() if name.startswith("geoload.run")}
    sections = {
        "Jobs": jobs,
        "Steps": {name: one for name, one in public.items() if name not in jobs},
    }
    for name, module in modules.items():
        own = {f"{name}.{member}": getattr(module, member) for member in module.__all__}
        sections[f"`{name}`"] = {
            name: one for name, one in own.items() if callable(one) and one not in public.values()
        }
    shown = [one for section in sections.values() for one in section.values()]
    returned = [_returned(one) for one in public.values() if inspect.isfunction(one)]
    sections["Results"] = {
        f"{one.__module__}.{one.__name__}": one
        for one in returned
        if inspect.isclass(one) and one.__module__.startswith("geoload.") and one not in shown
    }
    entries = {title: [*map(_described, some, some.values())] for title, some in sections.items()}
    return "".join(
        "\n".join(["", f"## {title}", "", "````{eval-rst}", *some, "````", ""])
        for title, some in entries.items()
    )


def _complete(app, page: str, source: list[str]) -> None:
    if page == "index":
        source[0] += contents(source[0])
    elif page == "reference/api":
        source[0] += api()


def _foreign(app, kind: str, name: str, member: object, skip: bool, options: object) -> bool:
    """Leave out what scikit-learn adds to an estimator: it links to that library's own manual."""
    return skip or str(getattr(member, "__module__", "")).startswith("sklearn")


def setup(app) -> None:
    app.connect("source-read", _complete)
    app.connect("autodoc-skip-member", _foreign)
