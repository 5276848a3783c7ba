"""The submitted SQL: recovering it, comparing its shape, planning it and measuring it."""
