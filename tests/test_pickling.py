import pickle

import pandas as pd
import pytest
from panels import simulated

import samewise as sw
from samewise.jobs.demo import messy_people

TABLE = messy_people(200)[0]
JOBS = {
    "dedupe": lambda: sw.dedupe(TABLE, previous=sw.dedupe(TABLE[:150]).table),
    "link": lambda: sw.link(TABLE[::2], TABLE[1::2]),
    "panel": lambda: sw.link_panel(simulated(5)[0]),
}


def sent(result):
    return pickle.loads(pickle.dumps(result))


@pytest.mark.parametrize("job", JOBS)
def test_a_pickled_result_keeps_what_was_found(job):
    result = JOBS[job]()
    back = sent(sent(result))
    assert isinstance(back, sw.Result)
    assert (back.model, back.summary, repr(back)) == (result.model, result.summary, repr(result))
    assert back.table.equals(result.table)
    assert back.pairs.equals(result.pairs)
    assert job != "dedupe" or back.crosswalk.equals(result.crosswalk)
    assert "<table" in back._repr_html_()


def test_a_pickled_result_is_written_but_not_over_its_input(tmp_path):
    TABLE.write_csv(path := tmp_path / "people.csv")
    back = sent(sw.dedupe(path))
    with pytest.raises(sw.SamewiseError, match="input"):
        back.write(path)
    back.write(tmp_path / "out.csv")
    assert len(pd.read_csv(tmp_path / "out.csv")) == TABLE.height


def test_a_pickled_result_keeps_the_index_of_a_pandas_frame():
    frame = TABLE.to_pandas().set_axis(range(200, 0, -1))
    assert sent(sw.dedupe(frame)).to_pandas().index.equals(frame.index)


def test_what_needs_the_run_says_so(tmp_path):
    back = sent(sw.dedupe(TABLE))
    for call in (
        back.merged,
        back.draws,
        lambda: back.explain(*TABLE["id"][:2]),
        lambda: back.report(tmp_path / "page.html"),
    ):
        with pytest.raises(sw.SamewiseError, match="was pickled"):
            call()
