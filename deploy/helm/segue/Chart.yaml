apiVersion: v2
name: segue
description: Customer segmentation that stays right as customers change
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.23.0-0"
