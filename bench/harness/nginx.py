"""Serves the registry's folder on loopback."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template

from .folders import make_empty
from .process import BenchError

_CONFIG = Template("""
daemon off;
$user
worker_processes $workers;
pid nginx.pid;
events { worker_connections 1000; }
http {
  client_body_temp_path temp;
  fastcgi_temp_path temp;
  proxy_temp_path temp;
  scgi_temp_path temp;
  uwsgi_temp_path temp;
  log_format brief '$status $uri';
  access_log $log;
  sendfile on;
  tcp_nopush on;
  keepalive_requests 1000000;
  map $http_accept $form {
    default full;
    ~application/vnd.npm.install-v1 abbreviated;
  }
  server {
    listen 127.0.0.1:$port backlog=1024;
    root "$root";
    add_header Cache-Control "public, max-age=300";
    location ~ \\.tgz$$ { types { application/octet-stream tgz; } }
    location ~ ^/files/.*\\.whl { default_type application/octet-stream; }
    location ~ ^/simple/.+/$$ {
      types { application/vnd.pypi.simple.v1+json json; }
      try_files $uri/index.json =404;
    }
    location / {
      types { application/json json; }
      add_header Cache-Control "public, max-age=300";
      add_header Vary Accept;
      try_files $uri/$form.json =404;
    }
  }
}
""")


class Server:
    def __init__(self, folder: Path, port: int) -> None:
        self._folder = folder
        self._port = port
        self.url = f"http://127.0.0.1:{port}/"

    @contextmanager
    def serving(self, root: Path, *, flat_out: bool = False) -> Iterator[None]:
        """With `flat_out` it uses every core and keeps no log, as a peer to be timed."""
        make_empty(self._folder)
        # Root's workers would otherwise become `nobody`, who may be unable to read the folder.
        user = "user root;" if os.geteuid() == 0 else ""
        config, errors = self._folder / "nginx.conf", self._folder / "error.log"
        workers, log = ("auto", "off") if flat_out else ("1", "access.log brief")
        config.write_text(
            _CONFIG.safe_substitute(user=user, port=self._port, root=root, workers=workers, log=log)
        )
        command = ["nginx", "-p", str(self._folder), "-c", str(config), "-e", str(errors)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                # nginx writes this file once it holds the port.
                while not (self._folder / "nginx.pid").exists():
                    if process.poll() is not None:
                        reason = errors.read_text().partition("\n")[0]
                        raise BenchError(f"nginx did not start; try another --port: {reason}")
                    time.sleep(0.02)
                yield
            finally:
                process.terminate()

    def take_requests(self, status: int = 200) -> list[str]:
        """The paths, without the first slash, that were answered so since the last call."""
        # nginx logs a request just after answering it.
        time.sleep(0.05)
        log = self._folder / "access.log"
        lines = log.read_text().splitlines()
        log.write_text("")
        return [line.removeprefix(f"{status} /") for line in lines if line.startswith(f"{status} ")]
