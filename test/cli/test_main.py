import json
import subprocess
import sys

import pytest
from command_line import assert_bad_input, run

from grid_astar_planner import PlannerConfig
from grid_astar_planner.cli.main import COMMANDS


@pytest.mark.parametrize('command', COMMANDS)
def test_help_gives_examples_and_exit_codes(command):
    outcome = run(command, '--help')
    assert outcome.status == 0
    assert f'grid_astar_planner {command} ' in outcome.out.split('examples:')[1]
    assert '2  bad input' in outcome.out


def test_no_arguments_give_help():
    assert run().out == run('--help').out != ''


def test_every_planner_setting_is_a_flag():
    words = run('plan --help').out.replace(',', ' ').split()
    flags = {f'--{name.replace("_", "-")}' for name in PlannerConfig.declarations()}
    assert flags <= set(words)


@pytest.mark.parametrize(
    ('command', 'cause'),
    [
        ('fly', "invalid choice: 'fly'"),
        ('plan', 'required: MAP'),
        ('plan gone.yaml', 'gone.yaml: No such file'),
        ('plan empty --robot-raduis 1', 'did you mean --robot-radius?'),
        ('plan empty --robot_radius 1', 'did you mean --robot-radius?'),
        ('plan empty --robot-radius 0,2', 'decimal point'),
        ('plan empty --robot-radius -1', 'robot_radius must be from 0'),
        ('plan empty --robot-radius nan', 'robot_radius must be from 0'),
        ('plan empty --connectivity 6', 'one of 4, 8'),
        ('plan empty --unknown-cost 1.5', 'a whole number'),
        ('plan empty --heuristic manhattan', 'overestimates'),
        ('plan empty --start 1,2', 'give --start X Y'),
        ('plan empty --goal 1 2 3 4', 'give --goal X Y'),
        ('plan empty --goal 1 nan', '--goal must be finite'),
        ('plan empty --image plan.doc', 'must end in one of .png'),
        ('plan empty --image gone/plan.png', 'no folder gone'),
        ('bench empty --queries 0', '--queries must be from 1'),
    ],
)
def test_bad_input_gets_one_line(command, cause):
    assert_bad_input(run(command), cause)


@pytest.mark.parametrize('command', ['plan gone.txt --json', 'plan --json'])
def test_bad_input_is_json_too(command):
    outcome = run(command)
    assert (outcome.status, outcome.data['reason']) == (2, 'bad_input')
    assert outcome.data['message'] in outcome.err


def test_the_command_line_loads_neither_ros_nor_matplotlib():
    command = [sys.executable, '-X', 'importtime', '-m', 'grid_astar_planner']
    done = subprocess.run(
        [*command, 'plan', 'textbook', '--goal', '99', '9', '--json'],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, json.loads(done.stdout)['reason']) == (1, 'goal_outside_map')
    assert 'numpy' in done.stderr
    assert 'rclpy' not in done.stderr
    assert 'matplotlib' not in done.stderr
