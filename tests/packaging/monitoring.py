"""The real node_exporter and Prometheus, on loopback."""

import json
import re
import urllib.parse
import urllib.request

from support.common import ROOT, TIMEOUT_SECONDS, wait_until

FLEET = ROOT / "packaging/fleet"


def serve(world, program, *arguments):
    """Returns the server and the address that it took."""
    server = world.start("--web.listen-address=127.0.0.1:0", *arguments, program=program)
    listening = re.compile(rb'"Listening on" address=(127\.0\.0\.1:\d+)\s')
    found = wait_until(lambda: listening.search(server.stderr.data), lambda: server.stderr.data.decode())
    return server, found[1].decode()


class Node:
    """gpumemtop keeps the world's metrics and a log, and node_exporter serves the metrics at `address`."""

    def __init__(self, world):
        self.world = world
        self.metrics = world.folder / "gpumemtop.prom"
        self.log = world.folder / "gpu.log"
        self.sampler = world.start("--format", "prometheus", "--output", self.metrics, "--log", self.log,
                                   "-d", 0.2)
        wait_until(self.metrics.exists, self.sampler.stderr.data.decode)
        _, self.address = serve(world, "prometheus-node-exporter", "--collector.disable-defaults",
                                "--collector.textfile", f"--collector.textfile.directory={world.folder}")


class Prometheus:
    def __init__(self, world, targets, *options):
        config = world.new_file(json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(FLEET / "alerts.yml")],
            "scrape_configs": [{"job_name": "node", "static_configs": [{"targets": targets}]}]}))
        server, self.address = serve(world, "prometheus", f"--config.file={config}",
                                     f"--storage.tsdb.path={world.folder}/tsdb", *options)
        server.stderr.wait_for(b"Server is ready")

    def rows(self, expression, *labels, **parameters):
        """The values of these labels and the figure of each series, in the order of the answer."""
        question = urllib.parse.urlencode({"query": expression, **parameters})
        url = f"http://{self.address}/api/v1/query?{question}"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(url, timeout=TIMEOUT_SECONDS) as response:
            return [(*(series["metric"].get(label) for label in labels), float(series["value"][1]))
                    for series in json.load(response)["data"]["result"]]

    def query(self, expression, *labels, **parameters):
        return {row[:-1]: row[-1] for row in self.rows(expression, *labels, **parameters)}

    def expect(self, expression, labels, wanted):
        wait_for_answer(lambda: self.query(expression, *labels), wanted)

    def expect_rows(self, expression, labels, wanted):
        wait_for_answer(lambda: self.rows(expression, *labels), wanted)


def wait_for_answer(ask, wanted):
    wait_until(lambda: ask() == wanted, lambda: f"{wanted}, not {ask()}", 2 * TIMEOUT_SECONDS)
