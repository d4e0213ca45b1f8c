"""What the report's short names mean, in plain words. Each lookup also answers for a name it lacks."""

SKIPS = {
    "robots": "The site's robots.txt disallows the link.",
    "scope": "The link leads outside the spider's scope.",
    "depth": "The link lies deeper than limits.max_depth.",
    "bad_url": "The link is not a valid URL.",
    "null_url": "A value that the URL needs was missing.",
    "not_http": "The link is not to a web page (mailto:, tel:, javascript: and the like).",
    "filtered": "A match or exclude pattern ruled the link out.",
    "where": "A where condition ruled the row or seed out.",
    "required": "The row lacked a required field.",
    "null_row": "The list of rows held a null.",
    "total_row": "The row of a sheet was the total of the rows above it.",
    "note_row": "The row of a sheet was a note below its table.",
    "same_page": "The link redirects to a page that is counted already.",
    "trap": "The link only made its own page's path longer, again and again, or was over 8 kB.",
    "repeated_page": "The page repeated an earlier page of its pagination.",
    "short_step": "The page held fewer rows than the pagination's step, so some were passed over.",
    "max_results": "The row came after the page's max_results.",
    "no_form": "The submit selector matched something that is not a form.",
    "no_button": "The form has no button that click matches.",
    "refused_request": "A page in the browser made a request that was not sent.",
    "bad_row": "A line of a seed file could not be read.",
    "null_path": "A value in the path of a seed's download was null.",
    "allow_status": "The download had one of the statuses in allow_status.",
    "template": "A seed's values did not suit its templates.",
}

PAGINATION_ENDINGS = {
    "no_next": "The last page had no next link.",
    "no_cursor": "The last page had no cursor.",
    "while": "The while condition no longer held.",
    "max_pages": "The pagination's max_pages was reached. The site may have more.",
    "repeated_request": "The next page had been read already.",
    "repeated_page": "A page repeated the one before it, and was dropped.",
    "repeated_pages": "Too many pages in a row repeated the one before. The site may have more.",
    "empty_page": "A page had neither rows nor links.",
    "empty_pages": "Too many pages in a row had neither rows nor links. The site may have more.",
    "error_page": "The last page reported an error. The site may have more.",
    "more_expected": "The pagination could not go on, although the page showed that there is more.",
    "not_found": "The page after the last one was a 404.",
    "allow_status": "A page had one of the statuses in allow_status.",
    "button_gone": "The button had gone, or was disabled.",
    "no_more_button": "The page had no button to press. If it should have, check pagination.click.",
    "nothing_new": "Scrolling brought nothing new.",
    "no_form": "The last page had no form to send.",
}

FAILURES = {
    "http_status": "The server answered with an error status.",
    "timeout": "No whole answer came within http.timeout.",
    "connection": "The server could not be reached, or its answer broke off.",
    "tls": "No secure connection could be made. For a private certificate, set http.ca_bundle.",
    "redirects": "The redirects looped, led nowhere or outnumbered http.max_redirects.",
    "too_large": "The answer was larger than limits.max_body, or limits.max_download.",
    "robots": "The site's robots.txt disallows the page, or answered with a server error.",
    "blocked_address": "The host has a private address, and the spider does not name it.",
    "not_cached": "The run was offline, and the page had never been stored.",
    "parse": "The page is not in the format that its page type says.",
    "required": "Rows lacked a required field and were dropped. The page's other rows were kept.",
    "rejected": "The page matched the spider's fail_if or retry_if.",
    "processor": "A processor failed on the page. The other results of the page were kept.",
    "crash": "Reading the page crashed, or took longer than limits.extract_timeout.",
    "file": "A file on this machine could not be read or written, or was in a download's way.",
    "browser": "An element never came or could not be used, or the browser crashed or hung.",
    "host_down": "The page was not asked for, because its host had stopped giving pages.",
}


def skip_meaning(reason: str) -> str:
    return SKIPS.get(reason, f"Passed over: {reason.replace('_', ' ')}.")


def ending_meaning(reason: str) -> str:
    """A chain also ends when its next page is skipped."""
    return PAGINATION_ENDINGS.get(reason) or SKIPS.get(reason, f"Ended: {reason.replace('_', ' ')}.")


def failure_meaning(kind: str) -> str:
    return FAILURES.get(kind, f"Failed: {kind.replace('_', ' ')}.")
