"""The part of Qdrant's REST API that Dreamkin uses, answered by Qdrant's own local mode."""

import json
import threading
from urllib.parse import urlsplit

from qdrant_client import QdrantClient, models

from tests.support.loopback import Loopback


class QdrantStandIn(Loopback):
    def __init__(self):
        super().__init__()
        self.down = False
        self.asked = []
        self.before = lambda action: None
        self._lock = threading.Lock()
        self.wipe()

    def wipe(self):
        self.local = QdrantClient(":memory:")

    def answer(self, path, headers, body):
        _, name, action = [*urlsplit(path).path.strip("/").split("/", 2), "", ""][:3]
        self.asked.append((action, body))
        if self.down:
            return 503, b"Service Unavailable"
        self.before(action)
        with self._lock:
            there = self.local.collection_exists(name) if name else True
            if action.startswith("points") and not there:
                return 404, {"status": {"error": f"Not found: Collection `{name}` doesn't exist!"}}
            if body and not action and there:
                return 409, {"status": {"error": f"Wrong input: Collection `{name}` already exists!"}}
            result = self._result(name, action, json.loads(body or "{}"), there)
        result = result.model_dump(mode="json") if hasattr(result, "model_dump") else result
        return 200, {"status": "ok", "time": 0, "result": result}

    def _result(self, name, action, asked, there):
        match action:
            case "" if not name:
                return self.local.get_collections()
            case "" if asked:
                return self.local.create_collection(name, models.VectorParams(**asked["vectors"]))
            case "":
                return there and self.local.delete_collection(name)
            case "exists":
                return {"exists": there}
            case "points":
                return self.local.upsert(name, models.Batch(**asked["batch"]))
            case "points/delete":
                return self.local.delete(name, asked["points"])
            case "points/query":
                return self.local.query_points(name, asked["query"]["nearest"], limit=asked["limit"])
            case "points/scroll":
                points, offset = self.local.scroll(
                    name, limit=asked["limit"], offset=asked.get("offset"), with_vectors=asked["with_vector"]
                )
                return models.ScrollResult(points=points, next_page_offset=offset)
