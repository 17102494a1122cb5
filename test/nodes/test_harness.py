import os

import pytest
from ros_harness import Ros


def test_a_process_that_escapes_its_group_is_ended_and_fails_the_test(tmp_path):
    os.mkfifo(pipe := tmp_path / 'pipe')
    ros = Ros()
    ros.run('setsid', '--fork', 'sh', '-c', 'exec sleep 3000 >"$0"', pipe).wait_for_exit()
    with pipe.open() as held_by_the_stray:
        with pytest.raises(AssertionError, match=r'ran on: .*sleep 3000'), ros:
            pass
        assert held_by_the_stray.read() == ''  # it returns once no writer is left
