"""State shared by the builders of a spider's parts: problems, page types, and the names templates read."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from collector.frozen import frozen
from collector.spider.build.syntax import regex_problem
from collector.spider.definition import RequestTemplate, UrlFilter
from collector.spider.hints import as_clause, closest, did_you_mean, one_of
from collector.spider.templates.template import Template, TemplateError, is_template
from collector.spider.yaml.nodes import Node, Problems
from collector.spider.yaml.validate import comment_error

BUILT_IN_KEYS = {
    "run": ("began", "previous", "watermark"),
    "page": ("url", "status", "headers", "fetched_at", "sha256", "member"),
}
MAPPING_METHODS = ("get", "items", "keys", "values")
ENV_KEYS = (
    "auth, login, http, outputs, processors, a browser's with, notify, or a request's headers, form or json"
)
JSON_TEXT = re.compile(r'\s*(?:\[\s*)?\{\s*"')
OTHER_OPERATORS = re.compile(r"got '='|unexpected char '[&!]'|got '\|'")

SyntaxCheck = Callable[[str], str | None]


@frozen
class TemplateScope:
    """The names that a template may read."""

    section: str  # the top-level key
    built_in: tuple[str, ...] = ("vars", "run")
    own: tuple[str, ...] = ()  # fields, `for` names and the like
    later: tuple[str, ...] = ()  # fields that come after it
    in_rows: tuple[str, ...] = ()  # fields of the rows, where it is rendered once for the page
    page_type: str | None = None  # it also sees the values carried to this type
    open_ended: bool = False  # it sees names that only the data knows
    env: bool = False

    def with_names(self, names: Iterable[str]) -> "TemplateScope":
        return replace(self, own=(*self.own, *names))


@dataclass
class CarriedNames:
    """The names of the carried values that can reach a page type."""

    names: dict[str, None] = field(default_factory=dict)  # an ordered set
    open_ended: bool = False  # whole rows are among them


@dataclass
class BuildContext:
    path: Path
    problems: Problems
    vars: dict[str, Any]
    page_names: list[str]
    reads_seeds: bool
    locale: str | None = None
    env_names: dict[str, frozenset[str]] = field(default_factory=dict)
    seed_names: set[str] = field(default_factory=set)  # `row`, and those under `for`
    _uses: list[tuple[Node, TemplateScope]] = field(default_factory=list)

    def checked(self, node: Node, check: SyntaxCheck = lambda _: None) -> str:
        """Return the text of a selector or regex, and report it if it is not valid."""
        if problem := comment_error(node) if node.comment else check(node.value):
            self.problems.add(node, problem)
        return str(node.value)

    @staticmethod
    def folder_of(node: Node) -> Path:
        """What a path in this value is relative to: the folder of the file that holds it."""
        return Path(os.path.abspath(node.position.file)).parent

    def optional_text(self, node: Node, key: str, check: SyntaxCheck) -> str | None:
        return self.checked(node[key], check) if key in node else None

    def page_name(self, node: Node) -> str:
        if node.value not in self.page_names:
            hint = f'Add it to "pages", or use {one_of(self.page_names)}.'
            if match := closest(node.value, self.page_names):
                hint = f'Did you mean "{match}"?'
            self.problems.add(node, f'there is no page type "{node.value}". {hint}')
        return str(node.value)

    def forbid(self, node: Node, keys: Iterable[str], reason: str) -> None:
        """Report each of these keys that the mapping has."""
        for key in filter(node.__contains__, keys):
            self.problems.add(node[key].at_key, f'"{key}" {reason}')

    def template(self, node: Node, scope: TemplateScope) -> Template:
        for scalar in node.scalars():
            if is_template(scalar.value):
                self._record_use(scalar, scope)
        return Template(node.data)

    def optional(self, node: Node, key: str, scope: TemplateScope) -> Template | None:
        return self.template(node[key], scope) if key in node else None

    def templates(self, node: Node, scope: TemplateScope) -> dict[str, Template]:
        return {name: self.template(value, scope) for name, value in node.entries()}

    def condition(self, node: Node, scope: TemplateScope) -> Template | None:
        """Build `where`. It must be one expression, since any other text is always true."""
        where = self.optional(node, "where", scope)
        if where and self.is_valid(where) and not (where.is_expression or isinstance(where.source, bool)):
            self.problems.add(node["where"], '"where" must be one {{ }}. Write it as "{{ price > 0 }}".')
        return where

    def download(self, node: Node, scope: TemplateScope) -> Template | None:
        if "download" in node and not node.get("download").strip():
            self.problems.add(node["download"], '"download" is empty. Give it a path, such as files/.')
        elif str(node.get("download")).lower() in ("true", "false", "yes") or "://" in node.get(
            "download", ""
        ):
            self.problems.add(
                node["download"], '"download" is where to save the file. Give it a path, such as files/.'
            )
        return self.optional(node, "download", scope)

    def request(self, node: Node, scope: TemplateScope) -> RequestTemplate:
        secret = replace(scope, env=True)
        if "form" in node:
            self.forbid(node, ["json"], 'and "form" are both a body. Keep one of them.')
        if "json" in node and isinstance(body := node["json"].value, str) and JSON_TEXT.match(body):
            self.problems.add(
                node["json"], "this would be sent as one JSON string. Remove the quotes around it."
            )
        return RequestTemplate(
            url=self.optional(node, "url", scope),
            method=node.get("method", "").upper() or None,
            query=self.templates(node.section("query"), scope),
            headers=self.templates(node.section("headers"), secret),
            form=self.templates(node["form"], secret) if "form" in node else None,
            json=self.optional(node, "json", secret),
        )

    def url_filter(self, node: Node) -> UrlFilter:
        match, exclude = (
            tuple(self.checked(pattern, regex_problem) for pattern in node.get_list(key))
            for key in ("match", "exclude")
        )
        return UrlFilter(match, exclude)

    @staticmethod
    def is_valid(template: Template) -> bool:
        try:
            return template.reads is not None
        except TemplateError:
            return False

    def _record_use(self, node: Node, scope: TemplateScope) -> None:
        try:
            env_names = Template(node.value).env_names
        except TemplateError as error:
            hint = "" if str(error).endswith("?") else " For braces that are text, write {{ '{{' }}."
            if OTHER_OPERATORS.search(str(error)):
                hint = " The operators are ==, !=, and, or and not."
            self.problems.add(node, as_clause(str(error)) + hint)
            return
        self._uses.append((node, scope))
        if env_names:
            self.env_names[scope.section] = env_names.union(self.env_names.get(scope.section, ()))

    def reads_previous(self) -> bool:
        return any(
            ("run", "previous") in Template(node.value).reads
            for node, scope in self._uses
            if scope.section != "outputs"
        )

    def forbid_watermark(self) -> None:
        """Without a field to take it from, it would be null in every run."""
        for node, _ in self._uses:
            if ("run", "watermark") in Template(node.value).reads:
                self.problems.add(node, '"run.watermark" has no field. Add incremental: {watermark: FIELD}.')

    def outside_reads(self, page_type: str) -> Iterator[tuple[str, TemplateScope]]:
        """The names that a page type's templates read, and that neither it nor the built-ins give."""
        for node, scope in (use for use in self._uses if use[1].page_type == page_type):
            for name in Template(node.value).names - {*scope.own, *scope.built_in}:
                yield name, scope

    def check_names(self, carried: Mapping[str, CarriedNames], seed_names: Mapping[str, set[str]]) -> None:
        """Report undefined names in templates. Call it last, since carried values need every page type."""
        for node, scope in self._uses:
            if received := carried.get(scope.page_type or ""):
                from_seeds = seed_names[scope.page_type or ""].difference(scope.built_in)
                scope = scope.with_names([*received.names, *sorted(from_seeds)])
                scope = replace(scope, open_ended=scope.open_ended or received.open_ended)
            for name, key in Template(node.value).reads:
                if problem := self._name_problem(name, key, scope):
                    self.problems.add(node, problem)

    def _name_problem(self, name: str, key: str | None, scope: TemplateScope) -> str | None:
        if name == "env":
            if not scope.env:
                return f'"env" cannot be used here, where its value would be stored. Use it in {ENV_KEYS}.'
            return None if key else '"env" needs the name of a variable. Write it as env.NAME.'
        if name in scope.own:
            return None
        if name in scope.built_in:
            keys = self.vars if name == "vars" else BUILT_IN_KEYS[name]
            if key is None or key in keys or key in MAPPING_METHODS:
                return None
            hint = did_you_mean(key, keys) or ' Declare it under "vars".'
            return f'"{name}.{key}" is not defined.{hint}'
        if scope.open_ended:
            return None
        return self._undefined(name, scope)

    def _undefined(self, name: str, scope: TemplateScope) -> str:
        if name in scope.later:
            return f'the field "{name}" is not read yet. Move it above this one.'
        if name in scope.in_rows:
            hint = 'Use it in a rule that has "url", "carry" or "merge: true", which runs for each row.'
            return f'"{name}" is a field of a row, and this is worked out once for the page. {hint}'
        if name in self.vars:
            return f'"{name}" is not defined. Did you mean "vars.{name}"?'
        if name in self.seed_names and scope.page_type:
            return f'"{name}" belongs to a seed that does not lead here. Check the seed\'s "page".'
        if whole := next((own for own in scope.own if name in re.split("[-. ]", own)), None):
            return (
                f'a template cannot read the field "{whole}". Name it with letters, digits and underscores.'
            )
        hint = did_you_mean(name, dict.fromkeys((*scope.own, *scope.built_in)))
        return f'"{name}" is not defined here.{hint or " Use the name of a field above it."}'
