"""What the learners share: tables, experience, networks, optimisers and opponents."""
