"""The entries of `seeds`."""

import os
import re
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from collector.spider.build.context import BuildContext, TemplateScope
from collector.spider.definition import START, Range, Seed
from collector.spider.hints import as_clause, closest_file, one_of
from collector.spider.local_files import matching_files
from collector.spider.templates.template import Template, TemplateError
from collector.spider.yaml.nodes import Node
from collector.text import shorten
from collector.urls import resolve

SOURCES = ("urls_from", "rows_from", "sitemap", "files")
RESERVED = ("vars", "run", "env", "row")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
REQUEST_KEYS = ("method", "query", "headers", "form", "json")


def build_seed(build: BuildContext, node: Node) -> Seed:
    if isinstance(node.value, str):
        node = node.with_value({"url": node})
    _check_source(build, node)
    loops = node.section("for")
    outer = TemplateScope("seeds", own=(*loops.value, *loops.invalid), open_ended="for" in node.invalid)
    scope = outer.with_names(["row"] if any(map(node.was_given, SOURCES)) else [])
    build.seed_names.update(scope.own)
    carry = node.section("carry")
    seed = Seed(
        request=build.request(node, scope),
        page=build.page_name(node["page"]) if "page" in node else START,
        combinations=_combinations(build, loops),
        urls_from=_input_file(build, node, "urls_from"),
        rows_from=_input_file(build, node, "rows_from"),
        sheet=node.get("sheet"),
        files=_files(build, node),
        sitemap=build.optional(node, "sitemap", outer),
        filter=build.url_filter(node),
        where=build.condition(node, scope),
        session=node.get("session"),
        download=build.download(node, scope),
    )
    if seed.download:
        build.forbid(node, ["files"], 'are on this machine already. Remove "download".')
    for key, template in (("url", seed.request.url), ("sitemap", seed.sitemap)):
        if template and build.is_valid(template):
            _check_url(build, node[key], template)
    if carry.value == "row":
        return replace(seed, carry_row=True)
    build.forbid(carry, ["source_url"], "is added to every record. Give this value another name.")
    return replace(seed, carry=build.templates(carry, scope))


def _check_source(build: BuildContext, node: Node) -> None:
    sources = [key for key in SOURCES if node.was_given(key)]
    if sources:
        build.forbid(node, sources[1:], f'and "{sources[0]}" cannot share a seed. Make two seeds of it.')
    elif node.get("carry") == "row":
        build.problems.add(node["carry"], 'this seed has no row. Add "rows_from", or carry names and values.')
    if not node.was_given("rows_from"):
        build.forbid(node, ["sheet"], 'goes with "rows_from" here. For pages, put it beside "format: xlsx".')
    if sources and sources[0] != "rows_from":
        build.forbid(node, ["url"], f'has no effect with "{sources[0]}", which gives the URLs. Remove it.')
    elif not node.was_given("url"):
        advice = 'Add one such as "{{ row.url }}".' if sources else f"Add {one_of(('url', *SOURCES))}."
        build.problems.add(node, f'this seed has no "url". {advice}')


def _check_url(build: BuildContext, node: Node, template: Template) -> None:
    """Report a URL that is bad for every seed. A blank var is let through, since --var may set it."""
    if template.names <= {"vars"} and all(build.vars.get(key or "") for _, key in template.reads):
        try:
            url = template.render_url({"vars": build.vars}) or ""
        except TemplateError as error:
            build.problems.add(node, as_clause(str(error)))
            return
        is_bad = resolve(url) is None or "://" in url.strip().partition(" ")[2].partition("?")[0]
    else:
        url = template.source
        is_bad = not url.lstrip().lower().startswith(("http", "{"))
    if is_bad:
        advice = "Give one whole URL, starting with https:// or http://."
        if url.endswith((".txt", ".csv", ".json", ".jsonl")) and os.path.isfile(build.path.parent / url):
            advice = f"To read seeds from that file, use {one_of(SOURCES[:2])}."
        elif url.startswith("file:") or os.path.isfile(build.path.parent / url):
            advice = 'To read local files, write "files" and their path or glob.'
        elif "vars" in template.names:
            advice = f"Check the vars in it, which --var sets. {advice}"
        build.problems.add(node, f'"{shorten(url)}" is not a URL to fetch. {advice}')


def _input_file(build: BuildContext, node: Node, key: str) -> Path | None:
    if key not in node:
        return None
    path = build.folder_of(node[key]) / str(node.get(key))
    if path.suffix.lower() == ".numbers":
        build.problems.add(node[key], f'"{path.name}" is a Numbers workbook. Export it as .xlsx or CSV.')
    elif path.suffix.lower() in WORKBOOKS and key == "urls_from":
        advice = 'Use "rows_from", and name its column in "url", as in "{{ row.link }}".'
        build.problems.add(node[key], f'"{path.name}" is a workbook. {advice}')
    elif build.reads_seeds and not os.path.isfile(path):
        match = closest_file(path)
        hint = f'Did you mean "{match}"?' if match else "Give a path relative to the spider file."
        build.problems.add(node[key], f'there is no file "{path}". {hint}')
    return path


def _files(build: BuildContext, node: Node) -> tuple[Path, str] | None:
    if "files" not in node:
        return None
    build.forbid(node, REQUEST_KEYS, 'has no effect with "files", which sends no request. Remove it.')
    folder, pattern = build.folder_of(node["files"]), str(node.get("files"))
    if build.reads_seeds and not matching_files(folder, pattern):
        hint = f"Give a path or glob relative to {folder}."
        if os.path.isdir(folder / pattern):
            hint = f'It is a folder: write "{pattern.rstrip("/")}/*" for the files in it.'
        build.problems.add(node["files"], f'no file matches "{pattern}". {hint}')
    return folder, pattern


def _combinations(build: BuildContext, loops: Node) -> dict[str, tuple[Any, ...] | Range]:
    build.forbid(loops, RESERVED, "already means something in templates. Choose another name.")
    unusable = [name for name in loops.value if not name.isidentifier()]
    build.forbid(loops, unusable, "cannot be used in a template. Use letters, digits and underscores.")
    return {name: _values(build, node) for name, node in loops.entries()}


def _values(build: BuildContext, node: Node) -> tuple[Any, ...] | Range:
    if isinstance(node.value, str) and (ends := re.fullmatch(r"([\d-]+) ?\.\. ?([\d-]+)", node.value)):
        build.problems.add(node, f"this is one value. Write a range as {{from: {ends[1]}, to: {ends[2]}}}.")
    if not isinstance(node.value, dict):
        return tuple(node.data) if isinstance(node.value, list) else (node.value,)
    if "from" not in node or "to" not in node:
        return ()
    values = Range(node.get("from"), node.get("to"), node.get("step", 1))
    if problem := _range_problem(values):
        build.problems.add(node, problem)
    return values


def _range_problem(values: Range) -> str | None:
    if type(values.start) is not type(values.stop):
        return "this range mixes a number and a date. Make both ends the same kind."
    try:
        start, stop = map(ordinal, (values.start, values.stop))
    except ValueError as error:
        return f"an end of this range is not a date: {error}. Correct it."
    if values.step == 0:
        return '"step" cannot be 0. Give it the distance between the values.'
    if (stop - start) * values.step < 0:
        return 'this range has no values. Swap "from" and "to", or change the sign of "step".'
    return None


def ordinal(end: int | str) -> int:
    """An end of a range as a number: itself, or a date's day."""
    return end if isinstance(end, int) else date.fromisoformat(end).toordinal()
