module github.com/hmmd/hmmd

go 1.26.0
