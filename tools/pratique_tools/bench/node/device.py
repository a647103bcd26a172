"""Runs under 32-bit MicroPython: a badge's day, from its own main.py, on a pretended board.

The flash is littlefs in a file, and the broker is real. Once this script has all that it needs,
it takes up the rest of the heap, but for what the badge is to have.
"""

import gc as _gc
import json
import os
import struct
import sys

import ffi  # type: ignore[import-not-found]
import vfs  # type: ignore[import-not-found]
from hardware import Pin, Reset, ble, clock, fit, wait, wlan  # type: ignore[import-not-found]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

gc: "Any" = _gc
BLOCK, BLOCKS, ADVERT = 4096, 128, 28
HANDSHAKE_MS, ANSWER_MS = 3000, 250  # what a board is taken to need
NAMES_BYTES = 620 * 7  # the firmware has some 450
MEAL_S, MIDNIGHT_S = 600, 12 * 3600
LAST_FILE, COVERAGE = "99", 6
ERASED = b"\xff" * 256


class Chip:
    def __init__(self) -> None:
        self.file = open("chip", "w+b")  # noqa: SIM115
        self.erases = self.written = 0
        for block in range(BLOCKS):
            self.ioctl(6, block)

    def readblocks(self, block: int, into: bytearray, offset: int = 0) -> None:
        self.file.seek(block * BLOCK + offset)
        self.file.readinto(into)

    def writeblocks(self, block: int, data: bytes, offset: int = 0) -> None:
        self.file.seek(block * BLOCK + offset)
        self.written += self.file.write(data)

    def ioctl(self, operation: int, block: int) -> int:
        if operation == 6:
            self.erases += 1
            for offset in range(0, BLOCK, len(ERASED)):
                self.writeblocks(block, ERASED, offset)
        return BLOCKS if operation == 4 else BLOCK if operation == 5 else 0


class Day:
    def __init__(self, seconds: int, count: int, near: int, button: int, is_full: int) -> None:
        self.seconds, self.near, self.button, self.must_fill = seconds, near, button, is_full
        self.ssid = wlan.ssid
        self.air = open("adverts", "rb")  # noqa: SIM115
        crowd = memoryview(bytearray(self.air.read(count * ADVERT)))
        self.crowd = [crowd[at : at + ADVERT] for at in range(0, len(crowd), ADVERT)]
        self.mallinfo, self.malloced = ffi.open(None).func("v", "mallinfo", "p"), bytearray(40)
        self.loop: Any = None
        self.stream: Any = None
        self.progress: object = None
        self.has_news = False
        self.changed = self.scan_ends = self.said = self.second = 0
        self.sightings = self.allocated = self.held = self.tls = self.without_tls = 0

    def turn(self, ms: int) -> None:
        loop = self.loop
        if not loop or ms > 1000:
            raise Reset  # it has crashed
        if self.must_fill and loop.now >= MEAL_S and not wlan.is_on:
            self.must_fill, wlan.ssid = 0, ""
            fill(loop.node.outbox, loop.now)
        if loop.broker.fault or loop.broker.uplink.client.skipped:
            print(loop.broker.fault or "a message was skipped")
            raise Reset
        stream, uplink = loop.broker.stream, loop.broker.uplink
        if stream:
            self.held = max(self.held, gc.mem_alloc())
        if ble.scan_ends > max(self.scan_ends, clock.ms):
            self.scan_ends = ble.scan_ends
            self.scan(loop)
        if loop.now >= self.seconds // 2 and not self.has_news:
            self.has_news, wlan.ssid = True, self.ssid
            sys.stdout.write(str(loop.now) + "\n")
            sys.stdout.write("news?\n")
            sys.stdin.read(1)
        Pin.levels[self.button] = int(not 0 <= loop.now - self.seconds // 2 < 3)
        self.mallinfo(self.malloced)
        malloced = struct.unpack_from("<I", self.malloced, 28)[0]
        if not stream:
            self.without_tls = malloced
            clock.advance(1000 - clock.ms % 1000)
        else:
            # Time passes by the exchange, not by how busy this machine is.
            self.tls = max(self.tls, malloced - self.without_tls)
            progress = uplink.client.ready and (uplink.answered_at, loop.node.outbox.backlog)
            if stream is not self.stream:
                clock.advance(HANDSHAKE_MS)
            elif progress != self.progress:
                clock.advance(ANSWER_MS)
            self.progress = progress
            wait(0.001)
        self.stream = stream
        if wlan.is_on and clock.ms // 1000 != self.second:
            self.second = clock.ms // 1000
            self.said += sys.stdout.write(str(self.second) + "\n")
        if loop.now >= self.seconds and not wlan.is_on:
            if not loop.node.outbox.backlog:
                raise KeyboardInterrupt
            loop.node.flush()
            self.crowd = []

    def scan(self, loop: "Any") -> None:
        now, crowd = loop.now, self.crowd
        # Each neighbour changes its identifier every ten minutes, at a moment of its own.
        while self.changed < now * len(crowd) // 600:
            self.air.readinto(crowd[self.changed % len(crowd)])
            self.changed += 1
        near = len(crowd) if MEAL_S <= now % (8 * 3600) < 3 * MEAL_S else self.near
        loop.node.tick(now)
        loop.radio.poll(now)
        before, heard = gc.mem_alloc(), min(self.changed, len(crowd))  # they arrive one by one
        for n in range(heard):
            ble.deliver(crowd[n], -75 if n < near else -95)
            if n % 32 == 31:
                loop.radio.poll(now)
        loop.radio.poll(now)
        grown = gc.mem_alloc() - before
        # Midnight begins every encounter anew. The table overflows, and each that ends allocates.
        is_overflowing = 0 <= now - MIDNIGHT_S <= 620
        # A collection could hide an allocation.
        if grown >= 0 and gc.threshold() < 0 and not is_overflowing:
            self.allocated += grown
            self.sightings += heard


def fill(outbox: "Any", now: int) -> None:
    """Use every file of the outbox. All but the last few are short, to be quickly sent."""
    outbox.flash.block_bytes = 120
    while not outbox.flash.read(LAST_FILE, 0, 1):
        for _ in range(4):
            outbox.add(COVERAGE, now, 1, 0, False)
        outbox.save()
    del outbox.flash.block_bytes
    for number in range(500):
        outbox.add_contact(struct.pack("<Q", number), now, 0, 20, 1 + number % 5, -80)


def bytes_written() -> int:
    with open("/proc/self/io") as file:
        return int(file.read().split()[3])


def main() -> None:
    heap, seconds, count, near, button, is_full = map(int, sys.argv[1:])
    chip, day = Chip(), Day(seconds, count, near, button, is_full)
    vfs.VfsLfs2.mkfs(chip)
    vfs.mount(vfs.VfsLfs2(chip), "/board")
    for name in ("settings.json", "ca.der", "main.py"):
        with open(name, "rb") as source, open("/board/" + name, "wb") as copy:
            copy.write(source.read())
    os.chdir("/board")
    fit()
    clock.on_sleep = day.turn
    chip.erases, others = 0, bytes_written() - chip.written
    # The table of names doubles when it is full, and this script's names would move the step.
    # So it grows now, and the badge is charged for the table that it would have alone.
    for number in range(480):
        getattr(gc, f"name{number}", None)
    gc.collect()
    ballast: Any = None
    while gc.mem_free() > heap:  # in the smallest pieces, which fill this script's own gaps
        ballast = (ballast,)
    gc.collect()
    ours = gc.mem_alloc()
    ballast = (ballast, bytearray(NAMES_BYTES))

    firmware: Any = __import__("pratique_node").board

    make_loop = firmware.Loop

    def watched_loop(flash: "Any", values: "Any") -> "Any":
        day.loop = make_loop(flash, values)
        return day.loop

    firmware.Loop = watched_loop
    __import__("main")
    del ballast
    gc.collect()
    node = day.loop.node
    figures = {
        "held": day.held - ours,
        "tls": day.tls,
        "sightings": day.sightings,
        "allocated": day.allocated,
        "sent": bytes_written() - others - chip.written - day.said,
        "erases": chip.erases,
        "listened_s": ble.listened_ms / 1000,
        "wifi_s": wlan.on_ms / 1000,
        "records": node.outbox.written,
        "models": [node.wearer.state(disease)["model"] for disease in node.wearer.beliefs],
        "troubles": [text for name, text in node.health.items() if name.endswith("fault")],
    }
    print(json.dumps(figures))


main()
