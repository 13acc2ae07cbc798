from electra_min.output import Column, Table, per_cent, table


def test_one_table_in_every_form():
    scores = Table([Column("name", is_left=True), Column("share", per_cent)])
    scores.add("=<a>|", 0.12345)
    scores.add("b", None)
    assert scores.text() == "name   share\n=<a>|  12.3%\nb          -"
    assert scores.markdown() == "|name|share|\n|---|--:|\n|=\\<a\\>\\||12.3%|\n|b|-|"
    assert scores.csv() == "\N{BYTE ORDER MARK}name,share\r\n'=<a>|,0.12345\r\nb,\r\n"
    assert "=&lt;a&gt;|</td>" in scores.html() and "12.3%</td>" in scores.html()


def test_a_measure_is_a_share_only_if_it_is_listed():
    text = table({"dev": {"rows": 1200, "accuracy": 0.5, "accuracy_loss": 0.5}})
    assert text.splitlines()[1].split() == ["dev", "1,200", "50.0%", "0.500"]
