"""Reads a YAML file into a typed model, with errors that name the file, the line and the fix."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from ibd_assets.core.errors import InputError, suggestion

_TAG = "tag:yaml.org,2002:"


class Section(BaseModel):
    """A YAML mapping whose unknown keys are errors."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _as_sql(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


def _as_keyword(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_as_list)]
Sql = Annotated[str, BeforeValidator(_as_sql)]
Keyword = Annotated[str, BeforeValidator(_as_keyword)]


class _Loader(yaml.CSafeLoader):
    """Refuses repeated keys, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"the key {key.value!r} is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
            _keep_as_text(key)
        return super().construct_mapping(node, deep)


def _keep_as_text(node: yaml.Node) -> None:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            if isinstance(item, yaml.ScalarNode):
                _keep_as_text(item)
    elif node.tag.removeprefix(_TAG) in ("int", "float", "bool", "timestamp"):
        node.tag = f"{_TAG}str"


def _load(text: bytes, model: type[Section]) -> object:
    """Names stay as they are written, where YAML would read 007 as 7 and NO as false."""
    loader = _Loader(text)
    if not isinstance(root := loader.get_single_node(), yaml.MappingNode):
        return None
    for key, value in root.value:
        field = model.model_fields.get(str(key.value))
        is_text = field is not None and field.annotation in (str, str | None, list[str])
        if field and is_text and BeforeValidator(_as_sql) not in field.metadata:
            _keep_as_text(value)
    return loader.construct_mapping(root, deep=True)


def read_yaml[S: Section](path: Path, model: type[S]) -> S:
    try:
        content = _load(path.read_bytes(), model)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Create it, or make it readable.") from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        place = f", line {mark.line + 1}" if mark else ""
        raise InputError(
            f"{path}{place}: not valid YAML ({error.problem}). Check the indentation, brackets and "
            "quotes there; a value that starts with a quote or holds ': ' must be quoted whole."
        ) from None
    except (yaml.YAMLError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path}: not valid YAML ({cause}). Save it as UTF-8 text.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected lines of 'key: value'. Start from an example file.")
    return validate(content, model, path)


def validate[S: Section](
    content: Mapping[str, Any], model: type[S], path: Path, within: tuple[str, ...] = ()
) -> S:
    """`content`, found in `path` under the keys `within`, as a `model`. Empty keys are left out."""
    given = {key: value for key, value in content.items() if value is not None}
    try:
        return model.model_validate(given)
    except ValidationError as error:
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        problems = sorted(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    problem = problems[0]
    keys = (*within, *map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        cause = f"unknown key. {suggestion(keys[-1], model.model_fields)}"
    elif problem["type"] == "missing":
        cause = "this key is required. Add it."
    elif problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    else:
        cause = f"{problem['input']!r} is not allowed. {problem['msg']}."
    raise InputError(f"{locate(path, *keys)}: {cause}")


def locate(path: Path, *keys: str) -> str:
    """`file, line 7, columns.patient`: where a key stands, for the start of a message."""
    try:
        node = yaml.compose(path.read_bytes(), yaml.CSafeLoader)
    except OSError, yaml.YAMLError:
        node = None
    parts, line = [str(path)], None
    for key in keys:
        entries = node.value if isinstance(node, yaml.MappingNode) else []
        if not (found := [entry for entry in entries if entry[0].value == key]):
            break
        line, node = found[0][0].start_mark.line + 1, found[0][1]
    if line:
        parts.append(f"line {line}")
    if keys:
        parts.append(".".join(keys))
    return ", ".join(parts)
