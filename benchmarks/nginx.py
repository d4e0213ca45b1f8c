"""nginx on loopback, serving a folder."""

import os
import pwd
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

CONFIG = """\
daemon off;
master_process off;
{user}
pid "{folder}/nginx.pid";
error_log "{folder}/error.log" crit;
events {{ worker_connections 1024; }}
http {{
    client_body_temp_path "{folder}"; proxy_temp_path "{folder}"; fastcgi_temp_path "{folder}";
    uwsgi_temp_path "{folder}"; scgi_temp_path "{folder}";
    types {{ text/html html; text/plain txt; }}
    default_type text/html;
    charset utf-8;
    keepalive_requests 1000000;
    log_format brief '$msec $uri';
    access_log {log};
    server {{
        listen 127.0.0.1:{port};
        listen 127.0.0.2:{port};
        root "{root}";
        location /any/ {{ return 200 '<h1>$uri</h1>'; }}
        location /visit/ {{ add_header Set-Cookie "last=$uri; Path=/"; return 200 '<a href="/last">.</a>'; }}
        location = /last {{ return 200 '<h1>$cookie_last</h1>'; }}
        location /busy/ {{ add_header Retry-After 86400 always; return 429; }}
    }}
}}
"""


@dataclass
class Nginx:
    """Beside the folder's files, any path under /any/ is a tiny page, and /busy/ asks for a long pause.

    A page under /visit/ sets a cookie, and links to /last, which shows it.
    """

    port: int
    log: Path
    read_up_to: int = 0

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def other_url(self) -> str:
        """The same site as another host."""
        return f"http://127.0.0.2:{self.port}"

    def new_requests(self, prefix: str = "/") -> list[float]:
        """When each request for a path with this prefix was answered, since the last call."""
        with self.log.open("rb") as log:
            log.seek(self.read_up_to)
            text = log.read()
        whole = text[: text.rfind(b"\n") + 1]
        self.read_up_to += len(whole)
        lines = (line.partition(" ") for line in whole.decode().splitlines())
        return [float(at) for at, _, path in lines if path.startswith(prefix)]


@contextmanager
def serve(root: Path, *, log: bool = False) -> Iterator[Nginx]:
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program:
        raise SystemExit("The benchmarks need nginx. On Debian: apt install nginx-light")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    folder = root.with_name(f"nginx-{port}")
    folder.mkdir()
    server = Nginx(port, folder / "access.log")
    user = f"user {pwd.getpwuid(0).pw_name};" if os.getuid() == 0 else ""  # or it would give the folder away
    access_log = f'"{server.log}" brief' if log else "off"
    config = folder / "nginx.conf"
    config.write_text(CONFIG.format(user=user, folder=folder, root=root, port=port, log=access_log))
    with subprocess.Popen([program, "-c", config, "-e", "stderr"]) as process:
        try:
            while not (folder / "nginx.pid").exists():  # written once it listens
                if process.poll() is not None:
                    raise SystemExit("nginx did not start.")
                time.sleep(0.01)
            yield server
        finally:
            process.terminate()
