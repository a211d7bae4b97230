import io
import struct
import zlib

from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import SeekingReader
from mcap.records import Footer
from mcap.stream_reader import StreamReader
from mcap.writer import CompressionType, Writer

from reenact.trace.mcap_writer import McapWriter

MESSAGES = st.lists(st.tuples(st.sampled_from([1, 2]), st.integers(0, 10**9), st.binary(max_size=50)), min_size=1)


def records_of(file):
    """All but the footer and the offsets of groups that are empty, which the library lists too."""
    file.seek(0)
    records = StreamReader(file, emit_chunks=True).records
    return [each for each in records if not isinstance(each, Footer) and getattr(each, "group_length", 1)]


@given(st.lists(MESSAGES, min_size=1, max_size=4))
def test_it_writes_the_records_that_the_librarys_own_writer_does(chunks):
    ours, theirs, now = io.BytesIO(), io.BytesIO(), 0
    writer, peer = McapWriter(ours, "ros2", "reenact"), Writer(theirs, compression=CompressionType.LZ4)
    peer.start("ros2", "reenact")
    assert writer.add_schema("a/msg/A", "ros2msg", b"int8 a") == peer.register_schema("a/msg/A", "ros2msg", b"int8 a")
    for topic in ("/one", "/two"):
        assert writer.add_channel(topic, "cdr", 1, {"qos": "x"}) == peer.register_channel(topic, "cdr", 1, {"qos": "x"})
    for chunk in chunks:
        for channel, step, data in chunk:
            writer.add_messages([(channel, now := now + step, data)])
            peer.add_message(channel, now, data, now)
        writer.flush()
        peer.flush()
    writer.finish()
    peer.finish()
    assert records_of(ours) == records_of(theirs)
    ours.seek(0)
    by_index = SeekingReader(ours, validate_crcs=True).iter_messages(["/two"])
    assert [message.data for _, _, message in by_index] == [
        data for chunk in chunks for to, _, data in chunk if to == 2
    ]
    whole = ours.getvalue()
    start, _, crc = struct.unpack("<QQI", whole[-28:-8])
    assert crc == zlib.crc32(whole[start:-12])
