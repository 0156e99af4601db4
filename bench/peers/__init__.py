"""Other queues on PostgreSQL at their best: durable, but with no HTTP, no rights and empty jobs."""

from bench.peers.graphile import GraphileWorker
from bench.peers.peer import Peer
from bench.peers.pgqueuer import PGQueuer

PEERS: dict[str, type[Peer]] = {"graphile": GraphileWorker, "pgqueuer": PGQueuer}
