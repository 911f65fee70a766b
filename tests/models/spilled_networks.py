"""Checks joins on net past --memory against ipaddress. Usage: spilled_networks.py FIRST_SEED COUNT"""

import os
import random
import sys
from ipaddress import IPv4Network, IPv6Network

from sheets import FORMATS, Sheet, expect_rows, query, run_seeds

# The options of each, and the columns that it adds.
JOINS = {
    "full": (["--join=full", "-f", "owner"], ["owner"]),
    "left": (["-l", "-f", "owner"], ["owner"]),
    "anti": (["-v"], []),
    "count": (["-c"], ["count"]),
    "inner": (["-f", "owner"], ["owner"]),
    "semi": (["-s"], []),
}
HOST_BITS = [0, 4, 8, 10, 11]


def random_network(rng, host_bits):
    """All lie in a few million addresses, so that a row has matches in several partitions."""
    kind, width = rng.choice([(IPv4Network, 32), (IPv6Network, 128)])
    return kind((10 << width - 8 | rng.getrandbits(22), width - rng.choice(host_bits)), strict=False)


def narrowest(asked, owners):
    lengths = (min(asked.max_prefixlen - bits, asked.prefixlen) for bits in HOST_BITS)
    return next((wider for length in lengths if (wider := asked.supernet(new_prefix=length)) in owners), None)


def rows_for(join, row, matches):
    if join == "count":
        return [[*row, str(len(matches))]]
    if join in ("semi", "anti"):
        return [row] * (bool(matches) == (join == "semi"))
    return [[*row, owner] for owner in matches or [""] * (join != "inner")]


def check(seed):
    rng = random.Random(seed)
    join = list(JOINS)[seed % len(JOINS)]
    networks = [random_network(rng, HOST_BITS) for _ in range(4000)]
    addresses = [random_network(rng, [0, 0, 0, 5]) for _ in range(1000)]
    if seed % 4 == 0:
        # No split parts the rows of one network, so they come in slices.
        addresses[700] = networks[0]
        networks += [networks[0]] * 12000
        rng.shuffle(networks)
    owners = {}
    for number, network in enumerate(networks):
        owners.setdefault(network, []).append(f"o{number}")
    found, expected = [narrowest(address, owners) for address in addresses], []
    for address, network in zip(addresses, found, strict=True):
        expected += rows_for(join, ["x", str(address)], owners.get(network, []))
    if join == "full":
        matched = set(found)
        expected += [["", str(key), owner] for key in owners if key not in matched for owner in owners[key]]
    rows = [{"net": str(network), "owner": f"o{number}"} for number, network in enumerate(networks)]
    table = Sheet(rng.choice(FORMATS), ["net", "owner"], rows)
    asked = Sheet(rng.choice(FORMATS), ["n", "net"], [{"n": "x", "net": str(each)} for each in addresses])
    options, added = JOINS[join]
    options = ["--memory=200K", "-k", "net:net", *options]
    result = query(rng, options, [table.save(rng, "table"), asked.save(rng, "asked")], rng.choice([None, 0, 1]))
    assert (result.status, result.message) == (0, ""), result.message
    # A GPU may keep all the keys by itself.
    assert result.spilled or "GFILTERS_DEVICE" in os.environ
    expect_rows(asked.parse(result.output, ["n", "net", *added]), expected)


if __name__ == "__main__":
    run_seeds(check, sys.argv[1:])
