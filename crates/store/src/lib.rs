//! Connections, migrations, definitions, jobs and the group commit.
