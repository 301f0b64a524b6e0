import doctest

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from edge_gslsf.errors import InputError
from edge_gslsf.recordings import reader, table
from edge_gslsf.recordings.notes import rate_from_step, stated_rate
from edge_gslsf.recordings.reader import read

RATE = 12_800
LVM = (
    "LabVIEW Measurement\t\nSeparator\tTab\nTime\t09:00:00\n***End_of_Header***\t\n\t\n"
    "Channels\t1\t\nSamples\t3000\t\nTime\t09:00:00.5\t\nY_Unit_Label\tg\t\nX_Dimension\tTime\t\n"
    "X0\t0.0E+0\t\nDelta_X\t0.000078\t\n***End_of_Header***\t\t\nX_Value\tPump\tComment\n"
)


def rows(pattern, values):
    return [
        pattern.format(
            i=i, t=i / RATE, ms=1000 * i / RATE, x=x, wrap=i % 256, packet=i // 128, pulse=5 * (i % 400 < 30)
        ).replace("EPOCH", str(1_700_000_000_000_000_000 + i * 78_125))
        for i, x in enumerate(values)
    ]


@pytest.fixture
def save(tmp_path):
    def write(head, lines, encoding="utf-8"):
        path = tmp_path / "signal.csv"
        path.write_bytes((head + "\n".join(lines) + "\n").encode(encoding))
        return path

    return write


# What stands above the rows, a row, and the rate and unit that the file states.
EXPORTS = {
    "bare": ("", "{x}", None, None),
    "numpy": ("# time accel\n", "{t:.18e} {x:.18e}", RATE, None),
    "pandas": (",0\n", "{i},{x}", None, None),
    "aligned": ("Time (s)    Accel (g)\n", "  {t:10.6f}  {x:10.5f}", RATE, "g"),
    "units row": ("Time\tAccel\nms\tm/s^2\n", "{ms:.3f}\t{x}", RATE, "m/s²"),
    "unit in name": ("time_ms,accel_mps2\n", "{ms:.4f},{x}", RATE, "m/s²"),
    "milliseconds unsaid": ("time,accel\n", "{ms:.4f},{x}", None, None),
    "coarse stamps": ("t,accel_g\n", "{t:.3f},{x}", RATE, "g"),
    "significant digits": ("t,accel\n", "{t:.3g},{x}", RATE, None),
    "time last": ("accel,time\n", "{x},{t}", RATE, None),
    "dates": ("Stamp,Accel [g]\n", "2024-03-04T12:00:{t:09.6f}+01:00,{x}", RATE, "g"),
    "date and time": ("Datum;Zeit;a\n", "04.03.2024;12:00:{t:09.6f};{x}", RATE, None),
    "phone": ("time,seconds_elapsed,z\n", "EPOCH,{t},{x}", RATE, None),
    "epoch": ("timestamp,z\n", "EPOCH,{x}", RATE, None),
    "phyphox": ('"Time (s)","Acceleration x (m/s^2)"\n', "{t:.9E},{x:.9E}", RATE, "m/s²"),
    "wrapping counter": ("Sample rate: 12.8 kHz\nUnit: g\npacket,a\n", "{wrap},{x}", RATE, "g"),
    "process values": ("t,RPM,Temp (°C),vib,state\n", "{t},1797,40.5,{x},ok", RATE, None),
    "a run-up": ("Zeit [s];Drehzahl [1/min];a\n", "{t};{packet};{x}", RATE, None),
    "speed by its unit": ("t;Vitesse (tr/min);a\n", "{t};{x};{x}", RATE, None),
    "a setting above": ("Speed: 1797\n", "{x}", None, None),
    "a title above": ("Pump 3 at full speed\n", "{x}", None, None),
    "named by condition": ("t,normal_1797rpm\n", "{t},{x}", RATE, None),
    "packet numbers": ("packet,a\n", "{packet},{x}", None, None),
    "logger": (";SampleRate, 12800,Hz\n;Headers, time,Ax (g)\n", "{t:.3f},{x}", RATE, "g"),
    "pandas series": ("0\n", "{x}", None, None),
    "no units": ("t,a\n-,-\n", "{t},{x}", RATE, None),
    "labels without colons": ("Sample rate\n12800\nSamples\n6000\n[Data]\n", "{x}", RATE, None),
    "bare settings": ("12800\n6000 samples\n", "{x}", None, None),
    "other units": ("FS = 200 [g]\nFS=4096 LSB\nData rate: 9600 baud\nFilter Fs = 500\n", "{x}", None, None),
    "wide brackets": ("t,DE\uff08g\uff09\n", "{t},{x}", RATE, "g"),
    "values under labels": ("name:\npump\ndt:\n0.000078\ndata:\n", "{x}", RATE, None),
    "a full scale": ("# FS = 200 g\n# Range: 400 Hz\naccel\n", "{x}", None, None),
    "a full scale by its name": ("FS (mV): 5000\naccel\n", "{x}", None, None),
    "a full scale and a rate": ("FS=2000 dps, fs=12800 n=6000\naccel\n", "{x}", RATE, None),
    "a rate in g's company": ("Unit: g\nSample rate of accel (g): 12800 S/s\naccel\n", "{x}", RATE, "g"),
    "tektronix": ("Model,MSO54\nLength,6000\nVertical Units,V\n\nTIME,CH1\n", "{t:.4e},{x}", RATE, "V"),
    "tektronix, older": ("", ",,,{t:.9f},  {x},", RATE, None),
    "rigol": ("X,CH1,Start,Increment,\nSequence,Volt,-1.2e-01,7.8125e-05\n", "{i},{x:e},", RATE, "V"),
    "keysight": ("x-axis,1\nsecond,Volt\n", "{t:+.6E},{x:+.6E}", RATE, "V"),
    "picoscope": ("Time,Channel A\n(ms),(mV)\n\n", "{ms:.8f},{x}", RATE, "mV"),
    "analyser": ("Title:\tball\t\nFrequency Limit\t2000\t\nData\t\n", "{x}\t", None, None),
    "daq": ("File: a.dxd\nSample rate: 12800\n\nData1\nTime (s)\tAI 1 (m/s2)\n", "{t}\t{x}", RATE, "m/s²"),
    "labview": (LVM, "\t{x:.6f}", RATE, "g"),
    "labview with time": (LVM, "{t:.6f}\t{x:.6f}", RATE, "g"),
    "labview with commas": (LVM.replace("\t", ","), ",{x:.6f}", RATE, "g"),
}  # fmt: skip


@pytest.mark.parametrize("export", EXPORTS)
def test_exports(save, noise, export):
    head, row, rate, unit = EXPORTS[export]
    path = save(head, rows(row, noise))
    signal = read(path, sample_rate=None if rate else RATE)
    assert (signal.sample_rate, signal.unit) == (RATE, unit)
    np.testing.assert_allclose(signal.read(), noise, atol=1e-7)
    if rate is None:
        with pytest.raises(InputError, match=r"states no sample rate.*--rate"):
            read(path)


@settings(max_examples=60)
@given(
    delimiter=st.sampled_from(",;\t| "),
    mark=st.sampled_from(".,"),
    quote=st.sampled_from(["", '"']),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Prüfstand 3, März\n\n", "# 2024-03-04\n"]),
    footer=st.sampled_from(["", "\n\n", "End of data\n", "300 samples written\n"]),
    timed=st.booleans(),
)
def test_every_way_of_saving(
    tmp_path_factory, noise, delimiter, mark, quote, newline, encoding, title, footer, timed
):
    assume((encoding, newline) != ("cp1252", "\r"))  # only the Mac ends lines so, in a code page of its own
    quote = '"' if delimiter == mark else quote
    cells = [["t", "a_m/s²"], *([f"{i / RATE:.6f}", f"{x}"] for i, x in enumerate(noise[:300]))]
    lines = [
        delimiter.join(quote + cell.replace(".", mark) + quote for cell in row[not timed :]) for row in cells
    ]
    path = tmp_path_factory.mktemp("saved") / "signal"
    path.write_bytes((title + "\n".join(lines) + "\n" + footer).replace("\n", newline).encode(encoding))
    signal = read(path, sample_rate=None if timed else RATE)
    assert (signal.sample_rate, signal.unit) == (RATE, "m/s²")
    np.testing.assert_allclose(signal.read(), noise[:300], atol=1e-7)


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
def test_thousands_marks(save, noise, marks):
    spelling = str.maketrans(",.", marks)
    lines = [f"{i:,};{1e4 * x:,.1f}".translate(spelling) for i, x in enumerate(noise[:900])]
    np.testing.assert_allclose(
        read(save("n;a\n", lines), sample_rate=RATE).read(), 1e4 * noise[:900], atol=1e-3
    )


def test_a_signal_in_one_line(save, noise):
    np.testing.assert_allclose(
        read(save("", [",".join(map(str, noise))]), sample_rate=RATE).read(), noise, atol=1e-7
    )


@pytest.mark.parametrize("small", [True, False])
@pytest.mark.parametrize(
    ("row", "at", "spoilt", "message"),
    [
        ("{t},{x}", 5000, "0.390625,", "line 5,002, column 2 is an empty cell"),
        ("{t},{x}", 0, "0,n/a", "line 2, column 2 holds 'n/a'"),
        ("{t},{x}", 0, "0,about 0.25", "line 2, column 2 holds 'about 0.25'"),
        ("{t},{x}", 0, "0,about 414.7", "line 2, column 2 holds 'about 414.7'"),
        ("{t},{x}", 5000, None, "gap in 't' after sample 5,000"),
        ("{i},{x}", 5000, None, "gap in 't' after sample 5,000"),
        ("{t} {x}", 5000, "0.390625", "line 5,002 has an empty cell"),
        ("{x}", 5000, "", "line 5,002, column 1 is an empty cell"),
        ("{x}", 5000, "#DIV/0!", "holds '#DIV/0!'"),
        ("{x}", 0, "about 0.25", "line 2, column 1 holds 'about'"),
        ("{x}", 0, "~0.25", "line 2, column 1 holds '~0.25'"),
        ("{x}", 0, "#N/A", "holds '#N/A'"),
    ],
)
def test_flaws_are_named(save, noise, monkeypatch, small, row, at, spoilt, message):
    monkeypatch.setattr(table, "SMALL_BYTES", small << 22)
    lines = rows(row, noise)
    lines[at : at + 1] = [] if spoilt is None else [spoilt]
    with pytest.raises(InputError, match=message):
        read(save("a\n" if row == "{x}" else "t a\n" if " " in row else "t,a\n", lines), sample_rate=RATE)


def test_a_flaw_in_another_column_does_no_harm(save, noise):
    lines = rows("{t},{x},{x}", noise)
    lines[9] = f"{9 / RATE},,{noise[9]}"
    assert read(save("t,a,b\n", lines), channel="b").n_samples == len(noise)


def test_a_cut_last_row_is_named(save, noise):
    path = save("t,a\n", rows("{t},{x}", noise))
    path.write_bytes(path.read_bytes() + b"0.468")
    with pytest.raises(InputError, match="truncated"):
        read(path)


@pytest.mark.parametrize(
    "head", ["Frequency (Hz),Amplitude\n", "Hz,g\n", LVM.replace("\tTime", "\tFrequency")]
)
def test_a_spectrum_is_named(save, noise, head):
    with pytest.raises(InputError, match="spectrum"):
        read(save(head, rows("{ms}\t{x}" if "\t" in head else "{ms},{x}", abs(noise))), sample_rate=RATE)


def test_one_number_or_two_is_not_guessed(save):
    with pytest.raises(InputError, match="one number or two"):
        read(save("", ["512,498", "510,505", "512,501"] * 20), sample_rate=RATE)


@pytest.mark.parametrize(("second_start", "whole"), [("09:00:00.734", True), ("09:10:00.5", False)])
def test_labview_segments_join_only_without_a_gap(save, noise, second_start, whole):
    lines = rows("\t{x:.6f}", noise)
    lines.insert(3000, "\n" + LVM[LVM.index("Channels") : -1].replace("09:00:00.5", second_start))
    if whole:
        np.testing.assert_allclose(read(save(LVM, lines)).read(), noise, atol=1e-7)
    else:
        with pytest.raises(InputError, match=r"gap .* after sample 3,000"):
            read(save(LVM, lines))


def test_choosing_a_channel(save, noise):
    path = save("Time (s),DE (g),FE (g),Tacho\n", rows("{t},{x},0.0,{pulse}", noise))
    assert {read(path, channel=name).name for name in ("DE", "de", "DE (g)", "2", 2)} == {"DE"}
    # A dead sensor is still a sensor: its neighbour must not stand in for it.
    with pytest.raises(InputError, match=r"several.*2 'DE' \(g\), 3 'FE' \(g\).*--channel"):
        read(path)
    for name, message in [
        (1, "not vibration"),
        (5, "no channel"),
        (0, "no channel"),
    ]:
        with pytest.raises(InputError, match=message):
            read(path, channel=name)


@pytest.mark.parametrize(("head", "row"), [("t,a\n", "{t},{x}"), ("Sample rate: 12800\na\n", "{x}")])
def test_the_rate_given_beats_stamps_and_notes_aloud(save, noise, head, row):
    with pytest.warns(UserWarning, match="states 12800 Hz.*using 48000 Hz"):
        assert read(save(head, rows(row, noise)), sample_rate=48_000).sample_rate == 48_000


def test_no_column_is_passed_over_for_its_pulses(save, noise):
    path = save("", rows("{pulse},{x}", noise))
    with pytest.raises(InputError, match="several channels"):
        read(path, sample_rate=RATE)
    signal = read(path, sample_rate=RATE, tacho=1)
    assert (signal.name, signal.tacho.samples.max()) == ("2", 5)


@pytest.mark.parametrize(("head", "row"), [("t,X,Y\n", "{t},,{x}"), ("X,t,Y\n", "0,{t},{x}")])
def test_a_dead_column_is_not_passed_over_silently(save, noise, head, row):
    with pytest.warns(UserWarning, match="reading 'Y', not the empty or flat X"):
        read(save(head, rows(row, noise)))


@pytest.mark.parametrize("spoilt", [["overload"], ["(0.2)", "(0.1)", "0.3"]])
def test_a_column_with_spoilt_cells_still_counts_as_a_sensor(save, noise, spoilt):
    lines = [
        line.replace("?", spoilt[n % len(spoilt)]) for n, line in enumerate(rows("{t},?,{x}", noise[:24]))
    ]
    with pytest.raises(InputError, match="several channels"):
        read(save("t,X,Y\n", lines))


def test_the_channel_asked_for_is_read_whatever_it_looks_like(save, noise):
    path = save("t,n,speed,a\n", rows("{t},{i},{x},{x}", noise))
    for name, role in ("n", "counter"), ("speed", "tachometer"):
        with pytest.warns(UserWarning, match=f"looks like a {role}"):
            assert read(path, name).name == name
    assert [read(path, "a", tacho=number).tacho.name for number in (2, 3)] == ["n", "speed"]


@pytest.mark.parametrize(
    ("lines", "n_samples"), [(["0"] + ["257", "255"] * 9, 18), (["0"] + ["3", "-2"] * 9, 19)]
)
def test_a_first_zero_is_a_sample_where_it_fits(save, lines, n_samples):
    assert read(save("", lines), sample_rate=RATE).n_samples == n_samples


@pytest.mark.parametrize(
    ("step", "rate"),
    [(0.000977, 1024), (0.000039, 25_600), (8.3e-5, 12_000), (0.001, 1000), (1.52588e-5, 65_536)],
)
def test_rounded_steps(step, rate):
    assert rate_from_step(step) == rate


@pytest.mark.parametrize(
    ("facts", "rate"),
    [
        ({"Abtastrate": "25,6 kHz"}, 25_600),
        ({"Sampling frequency (kHz)": "25.600"}, 25_600),
        ({"Fréquence d'échantillonnage": "25 600 Hz"}, 25_600),
        ({"Frecuencia de muestreo": "25,6 kHz"}, 25_600),
        ({"采样频率": "25600"}, 25_600),
        ({"SampleRate": "25,600"}, 25_600),
        ({"Sample interval": "0.5 ms"}, 2000),
        ({"rate": 25, "sr": 97_656}, 97_656),
        ({"rate": 25}, None),
        ({"wf_increment": 1.0}, None),
        ({"fs": 12_000, "sample_rate": 48_000}, None),
    ],
)
def test_stated_rates(facts, rate):
    assert stated_rate(facts.items()) == rate


def test_a_serial_monitors_stamp_does_not_swallow_the_first_value(tmp_path, noise):
    (tmp_path / "log.txt").write_text(
        "".join(f"12:00:00.{n:03} -> {x},0.5\n" for n, x in enumerate(noise[:900]))
    )
    with pytest.raises(InputError, match="without time stamps"):
        read(tmp_path / "log.txt", sample_rate=RATE)


def test_whole_words_of_a_name_choose_a_channel_if_they_fit_one(save, noise):
    path = save("X1_DE_time,X1_NDE_time,N-FE,probe_9\n", rows("{x},{x},{x},{x}", noise))
    assert {read(path, sample_rate=RATE, channel=name).name for name in ("DE", "de_time")} == {"X1_DE_time"}
    for name, message in [("time", "several"), ("E", "no channel"), ("FE", "no channel"), (9, "no channel")]:
        with pytest.raises(InputError, match=message):
            read(path, sample_rate=RATE, channel=name)


@pytest.mark.parametrize("name", ["high_speed_shaft", "Low speed bearing", "encoder side"])
def test_a_sensor_named_by_its_place_is_no_tachometer(save, noise, name):
    path = save(f"t,{name},generator,high speed shaft rpm\n", rows("{t},{x},{x},{x}", noise))
    with pytest.raises(InputError, match=r"several.*4 .*tachometer"):
        read(path)
    assert read(path, channel=2).name == name


@pytest.mark.parametrize("row", ["{x}", "{t},{x}"])
def test_a_first_row_in_full_width_digits_is_no_header(save, noise, row):
    lines = rows(row, noise)
    lines[0] = "".join(chr(ord(mark) + 0xFEE0) if mark != "," else mark for mark in lines[0])
    np.testing.assert_allclose(read(save("", lines), sample_rate=RATE).read(), noise, atol=1e-7)


def test_the_example_of_read_runs():
    failed, tried = doctest.testmod(reader)
    assert tried and not failed


@pytest.mark.parametrize(
    ("head", "lines", "first"),
    [
        ("", ["512,-498", "510,505"], 512),
        ("x,y\n", ["512,498", "510,505"], 512),
        ("a\n", ["512,498", "510,505"], 512.498),
    ],
)
def test_a_sign_or_a_header_settles_one_number_or_two(save, head, lines, first):
    assert read(save(head, lines * 20), 1, RATE).samples[0] == pytest.approx(first)


def test_a_counter_settles_one_number_or_two(save):
    assert read(save("", [f"{n},{500 + n % 7}" for n in range(50)]), sample_rate=RATE).samples[0] == 500


def test_speed_in_a_unit_of_velocity_is_vibration(save, noise):
    assert read(save("t,Speed (mm/s)\n", rows("{t},{x}", noise))).unit == "mm/s"


def test_inspect_lists_a_flawed_channel_beside_a_sound_one(cli, save, noise):
    status, out, err = cli("inspect", save("t,a,b\n", [*rows("{t},{x},{x}", noise), f"{6000 / RATE},nan,0"]))
    assert (status, out.count("flawed")) == (0, 1) and "'a' has gaps" in err
