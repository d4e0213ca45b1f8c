"""The certificates that a run trusts."""

import os
import ssl
from functools import cached_property
from pathlib import Path

from collector.errors import UsageError


class TrustStore:
    """Loading the usual authorities takes as long as many requests, so it waits for the first https URL."""

    def __init__(self, ca_bundle: Path | None) -> None:
        self._ca_bundle = ca_bundle
        if ca_bundle:
            _add_bundle(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ca_bundle)

    @cached_property
    def context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.set_alpn_protocols(["http/1.1"])
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.set_default_verify_paths()  # the system's, or SSL_CERT_FILE and SSL_CERT_DIR
        if not context.cert_store_stats()["x509_ca"] and not os.environ.get("SSL_CERT_FILE"):
            import certifi

            context.load_verify_locations(certifi.where())
        if self._ca_bundle:
            _add_bundle(context, self._ca_bundle)
        return context


def _add_bundle(context: ssl.SSLContext, path: Path) -> None:
    try:
        if path.is_dir():
            context.load_verify_locations(capath=path)
        else:
            context.load_verify_locations(cafile=path)
    except ssl.SSLError:
        raise UsageError(f"http.ca_bundle: {path} holds no certificate. Name a file in PEM format.") from None
    except OSError as error:
        raise UsageError(
            f"http.ca_bundle: cannot read {path} ({error.strerror}). The path is relative to the spider file."
        ) from None
