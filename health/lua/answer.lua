if ours then
  return pool()
end
return stock()
