access:
  tokens:
    - { name: admin, token: "${API_TOKEN}" }
