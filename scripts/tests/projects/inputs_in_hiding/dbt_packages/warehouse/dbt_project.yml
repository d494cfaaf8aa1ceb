name: warehouse
