import gymnasium as gym
import numpy as np
from helpers import play, raw_values, remembered

from surprise_wrappers import IntrinsicRewardWrapper
from surprise_wrappers.encoding.transitions import Transitions

TV = "surprise/NoisyTV-v0"
LEFT, STAY, RIGHT = range(3)


def test_only_the_screen_is_noisy_and_watching_it_costs_the_goal():
    env = gym.make(TV)
    for watched, arrives in [(56, True), (57, False)]:
        env.reset(seed=0)
        steps = [env.step(action) for action in ([LEFT] * 4 + [STAY] * watched + [RIGHT] * 40)[:100]]
        assert [step[0][1:].all() for step in steps] == [3 <= t < 4 + watched for t in range(100)]
        assert (sum(step[1] for step in steps), steps[-1][2]) == (arrives, arrives)


def test_surprisal_prefers_the_screen_and_learning_progress_fades():
    env = IntrinsicRewardWrapper(gym.make(TV), bonus="learning_progress", train_freq=500, gradient_steps=40, seed=0)
    play(env, 499)
    reward = env.intrinsic_reward
    batch = Transitions(reward.encoder.layout, remembered(env))
    screen = batch.next_obs[:, 0] == 0
    play(env, 1)
    early = raw_values(reward, batch)[screen]
    play(env, 10_000)
    (surprisal,), late = reward.context.model.surprisals(batch), raw_values(reward, batch)[screen]
    assert np.median(surprisal[screen]) > np.median(surprisal[~screen]) + 10
    assert abs(np.median(late)) < abs(np.median(early)) / 5
