"""The web server for get_url and uri. It runs on the fleet's host, and logs each request in /srv/requests."""

import base64
import gzip
import hashlib
import http.server

BODY = b"port=80\n"
LOGGED = ["Authorization", "Cache-Control", "Content-Type", "Cookie", "User-Agent", "X-Note"]


class Handler(http.server.BaseHTTPRequestHandler):
    def page(self):
        name, _, rest = self.path[1:].partition("/")
        if name == "moved":
            status, _, target = rest.partition("/")
            return int(status), [("Location", "/" + target), ("Set-Cookie", 'seen="a b"; Path=/')], b""
        if name == "status":
            return int(rest), [], b"odd\n"
        if name == "private" and self.headers["Authorization"] != "Basic " + base64.b64encode(b"kim:sesame").decode():
            return 401, [("WWW-Authenticate", 'Basic realm="x"')], b""
        if name == "dated" and self.headers["If-Modified-Since"]:
            return 304, [], b""
        return 200, *{
            "gzip": ([("Content-Encoding", "gzip")], gzip.compress(b"plain\n", mtime=0)),
            "named": ([("Content-Disposition", "attachment; filename=../my tool.txt")], BODY),
            "json": ([("Content-Type", "application/json")], b'{"a": [1, "\\u00e9"]}'),
            "cookies": ([("Set-Cookie", c) for c in ('a="x y"', "b[1]=2; Path=/", "gone=; Max-Age=0")], BODY),
            "sums": ([], hashlib.sha256(BODY).hexdigest().encode() + b" *./tool.txt\n"),
            "empty": ([], b""),
        }.get(name, ([], BODY))

    def logged(self, name):
        value = self.headers[name]
        return "Python-urllib" if value and value.startswith("Python-urllib/") else value

    def answer(self):
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        with open("/srv/requests", "a") as log:
            print(self.command, self.path, [self.logged(name) for name in LOGGED], sent, file=log)
        status, headers, body = self.page()
        self.send_response(status)
        for header in [*headers, ("Content-Length", len(body))]:
            self.send_header(*header)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer


http.server.ThreadingHTTPServer(("", 8000), Handler).serve_forever()
