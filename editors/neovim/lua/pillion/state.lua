-- The server's last pillion/state. docs/lsp.md describes the fields.
local M = { jobs = {}, questions = {}, proposals = {} }

---@class pillion.Item
---@field proposal table
---@field file table
---@field hunk table

---@type pillion.Item[] every hunk of every proposal, in order
M.hunks = {}

---@type table<string, pillion.Item[]> the same, by their file's name
M.hunks_in = {}

---@param state? table nil once the server has gone
function M.set(state)
  state = state or { jobs = {}, questions = {}, proposals = {} }
  M.jobs, M.questions, M.proposals = state.jobs, state.questions, state.proposals
  M.hunks, M.hunks_in = {}, {}
  for _, proposal in ipairs(M.proposals) do
    for _, file in ipairs(proposal.files) do
      local name = vim.uri_to_fname(file.uri)
      M.hunks_in[name] = M.hunks_in[name] or {}
      for _, hunk in ipairs(file.hunks) do
        local item = { proposal = proposal, file = file, hunk = hunk }
        table.insert(M.hunks, item)
        table.insert(M.hunks_in[name], item)
      end
    end
  end
  vim.api.nvim_exec_autocmds("User", { pattern = "PillionState", modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

---@param job table
---@return boolean
function M.is_running(job)
  return job.state == "running" or job.state == "waiting"
end

---@return table[] jobs those that have not ended
function M.running()
  return vim.tbl_filter(M.is_running, M.jobs)
end

---@param id string
---@return table? proposal
function M.proposal(id)
  for _, proposal in ipairs(M.proposals) do
    if proposal.id == id then
      return proposal
    end
  end
end

---@param item pillion.Item
---@return boolean
function M.is_pending(item)
  return item.hunk.state == "pending" or item.hunk.state == "conflict"
end

---@return pillion.Item[]
function M.pending()
  return vim.tbl_filter(M.is_pending, M.hunks)
end

return M
