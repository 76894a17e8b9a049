"""Which faults the ledger catches, beside the usual method: a constant operand and sorted replies.

The ledger's side is `atomburn selftest` on this CPU. The usual method's is a sequential model, with
each fault planted as the ledger's is: in an operation that takes effect.
"""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from bench.harness import PROGRAM, Bench, Row, output_of

SEEDS, STEPS, MASK = 100, 64, 2**32 - 1
START = 0x5A5A1234
# Initial value, the operand of step i, and the operation.
OPS: dict[str, tuple[int, Callable[[int], int], Callable[[int, int], int]]] = {
    "add": (START, lambda _: 7, lambda old, x: (old + x) & MASK),
    "sub": (START, lambda _: 7, lambda old, x: (old - x) & MASK),
    "min": (START, lambda _: 7, min),
    "max": (START, lambda _: START + 7, max),
    "inc": (START, lambda _: MASK, lambda old, x: 0 if old >= x else old + 1),
    "dec": (START, lambda _: MASK, lambda old, x: x if old == 0 or old > x else old - 1),
    "and": (START, lambda _: 0x7F00FF00, lambda old, x: old & x),
    "or": (START, lambda _: 0x7F00FF00, lambda old, x: old | x),
    "xor": (START, lambda _: 0x7F00FF00, lambda old, x: old ^ x),
    "exchange": (START, lambda i: START + i + 1, lambda _, x: x),
    "cas": (START, lambda i: START + i + 1, lambda old, x: x if old == x - 1 else old),
}


def play(op: str, fault: str = "", at: int = -9) -> list[int]:
    """Every reply, and then the final value."""
    word, operand, apply = OPS[op]
    values: list[int] = []
    for step in range(STEPS):
        x, reply = operand(step), word
        word = apply(reply, x)
        if fault == "lost-pair" and step in (at, at + 1):
            word = reply
        if step == at + 1 and fault == "stale":
            reply = values[-1]
        if step == at + 1 and fault == "nonatomic":
            reply, word = values[-1], apply(values[-1], x)
        if step == at + 1 and fault == "misrouted":
            reply, values[-1] = values[-1], reply
        if step == at:
            word = {"lost": reply, "wrong-op": x ^ MASK * (op == "exchange")}.get(fault, word)
            if fault == "doubled":
                reply, word = word, apply(word, x)
            swapped = int.from_bytes(reply.to_bytes(4, "little"), "big")
            wrong = {"bitflip": reply ^ 64, "byteswap": swapped, "truncated": reply & 0xFFFF}
            reply = (wrong | {"echo": x}).get(fault, reply)
        values.append(reply)
    return [*values, word]


def usual_method_catches(op: str, fault: str) -> int:
    """Of SEEDS tries. It has no guard bytes or negative operands for faults to show in."""
    right = play(op)
    effective = [step for step in range(STEPS - 1) if right[step] != right[step + 1]]
    tries = (play(op, fault, random.Random(seed).choice(effective)) for seed in range(SEEDS))
    return sum(sorted(values) != sorted(right) for values in tries)


def measure(bench: Bench) -> Iterator[Row]:
    config = bench.config({"plugin": "cpu", "matrix": {"type": ["i32", "u32"], "pattern": "same"}})
    selftest = output_of(PROGRAM, "selftest", config, "--seeds", SEEDS, "--json", "-")
    pairs: Counter[str] = Counter()
    missed: dict[str, dict[str, list[str]]] = defaultdict(lambda: {"ledger": [], "usual": []})
    for row in json.loads(selftest)["faults"]:
        op, fault = row["op"], row["fault"]
        if fault in ("hang", "crash"):
            continue
        pairs[fault] += 1
        if row["missed"] or row["blind"]:
            missed[fault]["ledger"].append(op)
        if usual_method_catches(op, fault) < SEEDS:
            missed[fault]["usual"].append(op)
    for fault, count in pairs.items():
        ledger, usual = missed[fault].values()
        note = "; ".join(
            f"{who} misses {'all' if len(ops) == count else ', '.join(ops)}"
            for who, ops in missed[fault].items()
            if ops
        )
        unit = f"of {count} operations, always caught"
        yield Row(fault, unit, count - len(ledger), "usual method", count - len(usual), note)
