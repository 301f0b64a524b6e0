import re
from base64 import b64decode

from edge_gslsf.reports.page import chart


@chart('A "line"')
def line(figure, label):
    axes = figure.subplots()
    axes.loglog([1, 1000], [1, 1000])
    axes.set_title(label)


def test_a_chart_keeps_text_as_text_in_any_script(recwarn):
    image = line(r"$\bad{$ <b> 軸受")
    svg = b64decode(re.search(r"base64,([^\"]+)", image)[1]).decode()
    assert r"$\bad{$ &lt;b&gt; 軸受" in svg
    assert ">1000<" in svg
    assert 'alt="A &#34;line&#34;"' in image
    assert not recwarn
