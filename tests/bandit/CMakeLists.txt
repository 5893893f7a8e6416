segue_test(bandit segue_bandit)

# The simulator behind tests/studies/bandits.py.
add_executable(bandits_simulator ../studies/bandits_simulator.cc)
target_link_libraries(bandits_simulator PRIVATE segue_bandit)
