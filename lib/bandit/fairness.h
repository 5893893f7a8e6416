#pragma once

#include <vector>

// How evenly one action is handed out. `rates` has, for each segment, the share of its decisions that gave the action.
namespace segue::bandit {

// Equation 10 of the Hybrid-RL paper, 1 - sum(p^2), with the rates scaled to add up to one. This is Gini impurity:
// it is highest, 1 - 1/K, when all K segments are treated alike.
double PaperGini(const std::vector<double>& rates);

// The Gini coefficient of the rates: zero when they are equal, and 1 - 1/K when one segment gets it all.
double Inequality(const std::vector<double>& rates);

// The actions' inequalities, weighted by their mean rates. It is also the share of decisions that would have to change
// to make two segments, picked at random, alike.
double OverallInequality(const std::vector<std::vector<double>>& rates_by_action);

}  // namespace segue::bandit
